#include "tests/unit/agent/fakes/request_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/unit/agent/fakes/fixture.h"

enum { LOG_BYTES = 1 << 14 };

static char ended[REQUEST_LISTS][LOG_BYTES];
static char all[REQUEST_LISTS][LOG_BYTES];
static const char *latest;

static void describe(const struct request_report *report, FILE *out)
{
    const struct request *request = &report->request;
    fprintf(out, "%s %" PRId64 "+%u%s%s%s",
            report->list == LIST_OF_WAITS ? "wait" : request_boundary_name(request->boundary),
            request->first_tick, request->ticks, request->flags & REQUEST_MAY_BE_OLDER ? " or more" : "",
            request->flags & REQUEST_IS_OPEN ? " open" : "",
            request->flags & REQUEST_IS_COARSE ? " coarse" : "");
    for (int i = REQUEST_ENDPOINT; i < REQUEST_TEXTS; i++)
        if (request->texts[i])
            fprintf(out, " %s", request->texts[i]);
    if (request->unseen)
        fprintf(out, " after %u unseen", request->unseen);
    fputc(':', out);
    for (const struct open_step *step = report->steps; step < report->steps + request->step_count; step++)
        fprintf(out, " %s*%u",
                call_tree_function(stack_table_tree(fixture.stacks), step->sample.snapshot.stack),
                step->ticks);
}

static void append(char log[LOG_BYTES], const struct request_report *report)
{
    size_t used = strlen(log);
    if (used > LOG_BYTES / 2)
        return;
    FILE *out = fmemopen(log + used, LOG_BYTES - used, "w");
    fputs(used ? "; " : "", out);
    describe(report, out);
    fclose(out);
}

void request_log_add(void *context, const struct request_report *report)
{
    (void)context;
    append(ended[report->list], report);
}

static void add_open(void *context, const struct request_report *report)
{
    (void)context;
    append(all[report->list], report);
}

static void ignore_batch(void *context, const struct sample_batch *batch)
{
    (void)context, (void)batch;
}

const char *fixture_requests(enum request_list list)
{
    memcpy(all, ended, sizeof all);
    sampler_report(fixture.sampler, &(struct batch_sink){.add_batch = ignore_batch, .add_request = add_open});
    latest = all[list];
    return latest;
}

uint64_t request_log_ticks_in(const char *function)
{
    uint64_t ticks = 0;
    for (const char *at = latest; (at = strstr(at, function));) {
        at += strlen(function);
        if (*at == '*')
            ticks += strtoull(at + 1, NULL, 10);
    }
    return ticks;
}
