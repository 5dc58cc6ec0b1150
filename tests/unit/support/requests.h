/* Builds profiles that have requests. Each function fails the test if it cannot do its job. */
#pragma once

#include "input/combine/selection.h"
#include "profile/request/request.h"
#include "tests/unit/support/recordings.h"

enum { REQUEST_TEST_TICKS = 2000, MADE_STEPS = 6 };

/* A request of the pool web-* on the thread web-1, unless the members say otherwise. */
struct made_request {
    const char *pool, *thread, *endpoint, *trace_id, *span_id, *context;
    const char *sample_context; /* if its samples have another one */
    bool labels_thread;         /* its samples have the thread's name */
    enum request_boundary boundary;
    unsigned flags;
    bool misses_unseen;
    uint32_t unseen;
    int64_t first_tick;
    struct made_step {
        const char *frames; /* as for push_frames */
        uint32_t ticks;
        enum thread_state state;  /* STATE_IO if it is not given */
        const char *owner_frames; /* of cron-*, which holds the lock shop.Stock */
        bool is_one_wait;
    } steps[MADE_STEPS];
};

/* 20 s at 10 ms, with a timeline. */
struct profile *new_request_profile(size_t limit_bytes);

/* Adds its samples, its counts, its single waits and itself, as the agent would. */
void make_request(struct profile *profile, struct made_request made);

/* Adds copies at times that are spread over the profile. */
void make_requests(struct profile *profile, int count, struct made_request made);

/* What `report` makes of the profile's file. err says if nothing matched. label may be NULL. */
struct profile *report_of(const struct profile *profile, struct selection selection, const char *label,
                          struct error *err);

/* The busy ticks in focus whose leaf is that function; of all functions for NULL. */
uint64_t focused_ticks_in(const struct profile *profile, const char *function);

/* Writes the profile to path, and runs jq -e on that file. condition has no single quote. */
void expect_in_json(const struct profile *profile, const char *path, const char *condition);
void expect_in_json_file(const char *path, const char *condition);
