/* One platform thread of the fake JVM, whose requests a test sets. */
#pragma once

#include "agent/request/report.h"
#include "tests/unit/agent/fakes/fake_requests.h"
#include "tests/unit/agent/fakes/fixture.h"
#include "tests/unit/agent/fakes/request_log.h"

enum { WORKER = 2, IDLE = FIXTURE_IDLE_PLACE }; /* a Java thread's id is even */

static struct fake_request *const fake = &fake_requests[WORKER];

static inline void open_with_worker(void)
{
    fixture_open();
    fake_threads[WORKER].activity = JVM_WAITING;
    fixture_name(WORKER, "w", fixture.schedule.start_ns - 1);
}

static inline void stay(int place, int ticks)
{
    fake_move(WORKER, place);
    fixture_passes(ticks);
}

static inline void begin(enum jvm_request_kind kind, uint64_t serial)
{
    fake->request = (struct jvm_request){.kind = kind, .serial = serial, .unseen = -1};
    fake->labels = (struct jvm_request_labels){0};
}

static inline void set_endpoint(enum jvm_endpoint_kind kind, const char *endpoint)
{
    fake->labels.endpoint_kind = kind;
    snprintf(fake->labels.endpoint, sizeof fake->labels.endpoint, "%s", endpoint);
}

static inline void set_trace(const char *id)
{
    snprintf(fake->labels.trace_id, sizeof fake->labels.trace_id, "%s", id);
}

static inline void expect_requests(const char *expected)
{
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), expected);
}
