/* make-page FILE [MODE...] writes a profile of 10 s at 10 ms, read from stdin, in the format that the file's
 * name says. The modes are busy, pauses, queue and trigger.
 * make-page FILE diff [N M] reads a second one, of 5 s at 20 ms, and compares them, per request if N and M
 * are given. A profile is a list of fields, each ended by a NUL; tests/page/pages.js has their order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/atomic_file.h"
#include "output/html/html.h"
#include "profile/pause_figures.h"
#include "profile/queue_figures.h"
#include "profile/request/latency.h"
#include "profile/time/figures.h"
#include "profile/trigger_reasons.h"
#include "profile/wait/chain.h"
#include "profile/wait/hangs.h"

enum { POOL, THREAD, HOME, PEER, LOCK, OWNER, FUNCTION, SOURCE, ENDPOINT, TRACE, NUMBER, FIELD_KINDS };

/* Valid until the next field of the same kind is read. NULL for "-". */
static const char *read_field(int kind)
{
    static char *texts[FIELD_KINDS];
    static size_t sizes[FIELD_KINDS];
    if (getdelim(&texts[kind], &sizes[kind], '\0', stdin) < 0)
        abort();
    return strcmp(texts[kind], "-") == 0 ? NULL : texts[kind];
}

static uint32_t read_number(void)
{
    const char *text = read_field(NUMBER);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static enum thread_state read_state(void)
{
    const char *name = read_field(NUMBER);
    for (enum thread_state state = 0; name && state < STATE_COUNT; state++)
        if (strcmp(name, thread_state_name(state)) == 0)
            return state;
    return STATE_UNKNOWN;
}

static uint32_t read_stack(struct profile *profile)
{
    uint32_t stack = STACK_ROOT;
    for (uint32_t depth = read_number(); depth > 0; depth--) {
        struct profile_frame frame;
        frame.function = read_field(FUNCTION);
        frame.file = read_field(SOURCE);
        frame.line = (int32_t)read_number();
        stack = profile_push(profile, stack, &frame);
    }
    return stack;
}

static uint32_t read_chain(struct profile *profile)
{
    uint32_t chain = NO_CHAIN;
    for (uint32_t hops = read_number(); hops > 0; hops--) {
        struct hop hop = {.target.type = "shop.Inventory"};
        const char *kind = read_field(NUMBER);
        while (strcmp(kind, hop_kind_name(hop.kind)) != 0)
            hop.kind++;
        hop.target.owner_pool = read_field(OWNER);
        hop.is_inferred = read_number();
        hop.total = read_number();
        hop.target.owner_stack = read_stack(profile);
        chain = chain_append(profile, chain, &hop);
    }
    return chain;
}

static struct profile_labels read_labels(struct profile *profile)
{
    struct profile_labels labels = {.chain = read_chain(profile)};
    labels.pool = read_field(POOL);
    labels.thread = read_field(THREAD);
    labels.home = read_field(HOME);
    labels.state = read_state();
    labels.idle = read_number();
    labels.idle_inferred = read_number();
    labels.peer = read_field(PEER);
    labels.peer_accepted = read_number();
    labels.lock.type = read_field(LOCK);
    labels.lock.owner_pool = read_field(OWNER);
    labels.lock.owner_outside = read_number();
    labels.lock.owner_state = read_state();
    labels.lock.owner_stack = read_stack(profile);
    return labels;
}

static void read_sample(struct profile *profile)
{
    struct profile_labels labels = read_labels(profile);
    uint32_t stack = read_stack(profile);
    uint32_t ranges = read_number();
    if (ranges == 0)
        profile_add(profile, &labels, stack, read_number());
    for (; ranges > 0; ranges--) {
        struct tick_range when = {.first_tick = read_number()};
        when.length = read_number();
        profile_add_during(profile, &labels, stack, read_number(), when);
    }
}

/* Adds the request's time as samples too, and each of its long steps as a single wait. */
static void read_request(struct profile *profile)
{
    struct request_step steps[MAX_REQUEST_STEPS];
    struct request request = {.first_tick = read_number(), .weight = 1, .steps = steps};
    request.boundary = read_number() ? BOUNDARY_TASK : BOUNDARY_HTTP;
    request.flags = REQUEST_COUNTS_UNSEEN | (read_number() ? REQUEST_IS_OPEN : 0);
    request.unseen = read_number();
    request.texts[REQUEST_ENDPOINT] = read_field(ENDPOINT);
    request.texts[REQUEST_TRACE_ID] = read_field(TRACE);
    struct profile_labels labels = {0};
    for (uint32_t count = read_number(); request.step_count < count; request.step_count++) {
        labels = read_labels(profile);
        request.texts[REQUEST_THREAD] = labels.thread;
        labels.thread = NULL;
        labels.endpoint = request.texts[REQUEST_ENDPOINT];
        uint32_t stack = read_stack(profile);
        uint32_t ticks = read_number();
        struct request wait = {.first_tick = request_end_tick(&request),
                               .ticks = ticks,
                               .weight = 1,
                               .step_count = 1,
                               .steps = &steps[request.step_count]};
        profile_add_during(profile, &labels, stack, ticks,
                           (struct tick_range){(uint64_t)wait.first_tick, ticks});
        steps[request.step_count] = request_step_make(profile, &labels, stack, ticks);
        if (ticks >= MIN_SINGLE_WAIT_TICKS && labels.state != STATE_RUNNING)
            profile_add_request(profile, LIST_OF_WAITS, &wait);
        request.ticks += ticks;
    }
    profile_add_request(profile, LIST_OF_REQUESTS, &request);
    struct latency_row row = latency_row_of(&request, labels.pool);
    if (!(request.flags & REQUEST_IS_OPEN))
        profile_add_latency(profile, &row);
}

static void read_hang(struct profile *profile, uint64_t id)
{
    struct hang_row row = {0};
    struct hang hang = {.id = id, .kind = read_number(), .row_count = 1, .rows = &row};
    hang.first_tick = read_number();
    hang.end_tick = read_number();
    hang.threads = row.threads = read_number();
    struct profile_labels labels = read_labels(profile);
    row.thread = labels.thread;
    row.pool = labels.pool;
    row.state = labels.state;
    row.lock = labels.lock.type;
    row.owner = labels.lock.owner_pool;
    row.wait = row.owner ? HANG_WAIT_LOCK : HANG_WAIT_OTHER;
    row.stack = read_stack(profile);
    profile_add_hang(profile, &hang);
}

static struct profile *read_profile(int64_t interval_ns, int64_t duration_ns)
{
    struct error err;
    struct profile *profile = profile_new((size_t)256 << 20, &err);
    if (!profile)
        abort();
    int64_t start_s = 1700000000 + (int64_t)read_number();
    profile_set_times(profile, &(struct profile_times){interval_ns, start_s * 1000000000, duration_ns});
    profile_begin_timeline(profile, 10);
    for (uint32_t count = read_number(); count > 0; count--)
        read_sample(profile);
    for (uint32_t count = read_number(); count > 0; count--)
        read_request(profile);
    for (uint32_t count = read_number(); count > 0; count--)
        read_hang(profile, count);
    return profile;
}

/* A full GC from 2 s to 3 s, a young one of 20 ms at 6 s, and throttling from 8 s to 9 s. */
static void add_pauses(struct profile *profile)
{
    profile_add_figure(profile, &(struct figure_key){FIGURE_PAUSES, "full GC (<b>)", NULL},
                       (struct figure){1, 1000000000, 1000000000}, (struct tick_range){200, 100});
    profile_add_figure(profile, &(struct figure_key){FIGURE_PAUSES, "young GC", NULL},
                       (struct figure){1, 20000000, 20000000}, (struct tick_range){600, 2});
    profile_add_figure(profile, &(struct figure_key){FIGURE_PAUSES_WATCHED, WATCHED_ALL, NULL},
                       (struct figure){.sum = 10000000000}, (struct tick_range){0, 1000});
    struct figure_key periods = {.name = FIGURE_THROTTLED_PERIODS};
    profile_add_figure(profile, &periods, (struct figure){.count = 100}, (struct tick_range){0, 1000});
    profile_add_figure(profile, &periods, (struct figure){.sum = 10}, (struct tick_range){800, 100});
}

static void add_queue_figure(struct profile *profile, enum queue_figure kind, struct figure figure,
                             struct tick_range when)
{
    struct figure_key key = queue_figure_key(kind, "web-*");
    profile_add_figure(profile, &key, figure, when);
}

/* 8 workers start 200 tasks a second. From 4 s to 6 s, 100 tasks wait. */
static void add_queue(struct profile *profile)
{
    const uint64_t second_us = 1000000;
    for (uint64_t second = 0; second < 10; second++) {
        struct tick_range when = {100 * second, 100};
        uint64_t length = second == 4 || second == 5 ? 100 : 0;
        add_queue_figure(profile, QUEUE_LIMIT, (struct figure){second_us, 8 * second_us, 8}, when);
        add_queue_figure(profile, QUEUE_LENGTH, (struct figure){second_us, length * second_us, length}, when);
        add_queue_figure(profile, QUEUE_FULL, (struct figure){.count = length > 0 ? second_us : 0}, when);
        add_queue_figure(profile, QUEUE_TASKS, (struct figure){second_us, 200, 0}, when);
        add_queue_figure(profile, QUEUE_WAIT, (struct figure){200, length * second_us, 0}, when);
    }
}

/* requests are two numbers, or begin with NULL. */
static bool write_diff(const struct profile *before, const char *path, char **requests)
{
    struct profile *after = read_profile(20000000, 5000000000);
    struct comparison comparison = {.sides = {{"old.pb.gz", before, 0}, {"<b>new.pb.gz", after, 0}}};
    for (enum side side = BEFORE; requests[0] && side < SIDES; side++)
        comparison.sides[side].requests = strtol(requests[side], NULL, 10);
    struct diff diff;
    gzFile out = diff_find(&diff, &comparison) ? gzopen(path, "wbT") : NULL;
    bool written = out && html_write_diff(&diff, out);
    diff_clear(&diff);
    profile_free(after);
    return gzclose(out) == Z_OK && written;
}

static void apply_mode(struct profile *profile, const char *mode)
{
    if (strcmp(mode, "busy") == 0)
        profile_drop_idle(profile);
    if (strcmp(mode, "queue") == 0)
        add_queue(profile);
    if (strcmp(mode, "pauses") == 0)
        add_pauses(profile);
    if (strcmp(mode, "trigger") == 0)
        profile_add_trigger_reason(profile, "spike 8.0 threads of <web-*>", &(struct error){0});
}

int main(int argc, char **argv)
{
    enum format format;
    if (argc < 2 || !format_of_path(argv[1], &format)) {
        fputs("usage: make-page FILE [MODE... | diff [N M]]\n", stderr);
        return EXIT_FAILURE;
    }
    struct error err = {.message = "cannot write the comparison"};
    struct profile *profile = read_profile(10000000, 10000000000);
    for (int i = 2; i < argc; i++)
        apply_mode(profile, argv[i]);
    bool written = argc > 2 && strcmp(argv[2], "diff") == 0
                       ? write_diff(profile, argv[1], argv + 3)
                       : atomic_file_write_profile(profile, argv[1], format, NULL, &err);
    if (!written)
        fprintf(stderr, "%s\n", err.message);
    profile_free(profile);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
