#include "tests/unit/support/recordings.h"

#include <stdio.h>

#include "base/hash.h"
#include "input/read.h"
#include "output/format.h"
#include "profile/pause_figures.h"
#include "profile/queue_figures.h"
#include "profile/request/latency.h"
#include "profile/time/timeline.h"
#include "profile/trigger_reasons.h"
#include "profile/wait/chain.h"
#include "profile/wait/hangs.h"

struct dice {
    uint64_t seed, rolls;
};

static uint32_t roll(struct dice *dice, int sides)
{
    return (uint32_t)(random_at(dice->seed, dice->rolls++) % (uint64_t)sides);
}

static const char *random_name(struct dice *dice)
{
    static const char *const names[] = {"web-*", "db-*", "", "a;b \"c\"\n", "\xf0\x9f\x98\x80", "true"};
    return names[roll(dice, COUNT_OF(names))];
}

static uint32_t random_stack(struct profile *profile, struct dice *dice)
{
    static const char *const functions[] = {"a.Main.run",
                                            "a.Cart.add",
                                            "java.lang.Object.wait",
                                            "[truncated]",
                                            "java.util.concurrent.ThreadPoolExecutor.runWorker",
                                            "operator new"};
    uint32_t stack = STACK_ROOT;
    for (uint32_t depth = roll(dice, 7); depth > 0; depth--) {
        struct profile_frame frame = {.function = functions[roll(dice, COUNT_OF(functions))]};
        frame.file = roll(dice, 2) ? "A.java" : "";
        frame.line = (int32_t)roll(dice, 3);
        stack = profile_push(profile, stack, &frame);
    }
    return stack;
}

static struct profile_labels random_labels(struct profile *profile, struct dice *dice)
{
    struct profile_labels labels = {.pool = random_name(dice)};
    labels.thread = roll(dice, 3) ? NULL : random_name(dice);
    labels.home = roll(dice, 5) ? NULL : "home-*";
    labels.state = 1 + roll(dice, STATE_COUNT - 1);
    labels.idle = roll(dice, 4) == 0;
    if (roll(dice, 2))
        return labels;
    labels.lock.type = "a.Lock";
    if (roll(dice, 4) == 0)
        return labels;
    labels.lock.owner_pool = random_name(dice);
    labels.lock.owner_thread = roll(dice, 2) ? NULL : "owner-1";
    labels.lock.owner_outside = roll(dice, 2);
    labels.lock.owner_state = roll(dice, STATE_COUNT);
    labels.lock.owner_stack = random_stack(profile, dice);
    return labels;
}

/* Adds the steps to the samples too. An open request lasts to the end. */
static void add_random_request(struct profile *profile, struct dice *dice, uint32_t duration_ticks)
{
    enum { MAX_STEPS = 3 };
    struct request_step steps[MAX_STEPS];
    struct request request = {.unseen = roll(dice, 3),
                              .weight = roll(dice, 4) ? 1 : 2.5F,
                              .source = 1,
                              .boundary = roll(dice, 4) ? BOUNDARY_HTTP : roll(dice, BOUNDARIES),
                              .flags = roll(dice, REQUEST_ENDED_AT_START) | REQUEST_COUNTS_UNSEEN,
                              .texts[REQUEST_THREAD] = "web-1",
                              .step_count = 1 + roll(dice, MAX_STEPS),
                              .steps = steps};
    request.texts[REQUEST_ENDPOINT] = roll(dice, 4) ? "GET /a" : "a;b \"c\"\n";
    request.texts[REQUEST_CONTEXT] = roll(dice, 2) ? NULL : "tenant=acme\nuser=7";
    if (roll(dice, 2)) {
        request.texts[REQUEST_TRACE_ID] = "4bf92f3577b34da6a3ce929d0e0e4736";
        request.texts[REQUEST_SPAN_ID] = "00f067aa0ba902b7";
    }
    uint32_t step_ticks = roll(dice, 8) ? 1 : 40;
    request.ticks = request.step_count * step_ticks;
    if (request.ticks >= duration_ticks)
        return;
    request.first_tick = duration_ticks - request.ticks;
    if (!(request.flags & REQUEST_IS_OPEN))
        request.first_tick = roll(dice, (int)request.first_tick);
    for (uint32_t i = 0; i < request.step_count; i++) {
        struct profile_labels labels = random_labels(profile, dice);
        labels.pool = "web-*";
        labels.home = NULL;
        labels.idle = false;
        labels.endpoint = request.texts[REQUEST_ENDPOINT];
        labels.context = request.texts[REQUEST_CONTEXT];
        uint32_t stack = random_stack(profile, dice);
        struct tick_range when = {(uint64_t)request.first_tick + (uint64_t)i * step_ticks, step_ticks};
        profile_add_during(profile, &labels, stack, step_ticks, when);
        steps[i] = request_step_make(profile, &labels, stack, step_ticks);
    }
    struct latency_row row = latency_row_of(&request, "web-*");
    if (!(request.flags & REQUEST_IS_OPEN))
        profile_add_latency(profile, &row);
    if (profile_offer_request(profile, LIST_OF_REQUESTS, &request))
        profile_add_request(profile, LIST_OF_REQUESTS, &request);
    bool is_one_wait = request.step_count == 1 && request.ticks >= MIN_SINGLE_WAIT_TICKS;
    if (is_one_wait && profile_offer_request(profile, LIST_OF_WAITS, &request))
        profile_add_request(profile, LIST_OF_WAITS, &request);
}

static struct profile *random_profile(uint64_t seed, int most_samples)
{
    struct dice dice = {seed, 0};
    struct profile *profile = new_profile(64 << 20);
    int ticks = 1 + (int)roll(&dice, seed % 3 ? 3000 : 100000);
    profile_begin_timeline(profile, seed % 5 ? 10 : 0);
    for (uint32_t samples = 1 + roll(&dice, most_samples); samples > 0; samples--) {
        struct profile_labels labels = random_labels(profile, &dice);
        uint32_t stack = random_stack(profile, &dice);
        for (uint32_t spans = 1 + roll(&dice, 4); spans > 0; spans--) {
            struct tick_range when = {.first_tick = roll(&dice, ticks)};
            when.length = 1 + roll(&dice, ticks - (int)when.first_tick);
            profile_add_during(profile, &labels, stack, when.length * (1 + roll(&dice, 3)), when);
            if (labels.lock.owner_pool)
                labels.lock.owner_stack = random_stack(profile, &dice);
        }
    }
    profile_add_during(profile, &(struct profile_labels){.pool = "web-*"}, STACK_OVERFLOW, 3,
                       (struct tick_range){0, 1});
    for (uint32_t requests = 1 + roll(&dice, seed % 2 ? 3 : 20); requests > 0; requests--)
        add_random_request(profile, &dice, (uint32_t)ticks);
    profile_set_home(profile, "db-*", "web-*");
    profile_add_filtered_out(profile, "web-*", true, roll(&dice, 5000));
    profile_add_filtered_out(profile, "web-*", false, roll(&dice, 5000));
    profile_add_cpu(profile, "web-*", 1000, roll(&dice, 1000));
    profile_set_threads(profile, &(struct profile_threads){roll(&dice, 50), 50});
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, ticks * TICK_NS});
    struct error err;
    ck_assert(profile_comment(profile, PROFILE_NOTE "made up", &err));
    return profile;
}

struct profile *random_recording(uint64_t seed)
{
    return random_profile(seed, 60);
}

static void add_random_chain(struct profile *profile, struct dice *dice, struct tick_range when)
{
    struct chain chain = {.count = 2 + roll(dice, 2)};
    for (struct hop *hop = chain.hops; hop < chain.hops + chain.count; hop++) {
        hop->kind = roll(dice, HOP_KINDS);
        hop->is_inferred = roll(dice, 2);
        hop->total = hop->kind == HOP_CONNECTION || hop->kind == HOP_READER ? 4 : 0;
        hop->target = (struct profile_lock){.type = "a.Lock", .owner_pool = random_name(dice)};
        hop->target.owner_state = roll(dice, STATE_COUNT);
        hop->target.owner_stack = random_stack(profile, dice);
        hop->target.owner_peer = hop->target.owner_state == STATE_IO ? "10.0.0.7:5432" : NULL;
    }
    chain.hops[chain.count - 1].end = roll(dice, CHAIN_ENDS);
    struct profile_labels labels = {.pool = "web-*", .state = STATE_WAITING, .lock = chain.hops[0].target};
    labels.chain = chain_add(profile, &chain);
    profile_add_during(profile, &labels, random_stack(profile, dice), when.length, when);
    labels =
        (struct profile_labels){.pool = "web-*", .state = STATE_IO, .peer = ":8080", .peer_accepted = true};
    profile_add_during(profile, &labels, random_stack(profile, dice), when.length, when);
}

static void add_random_hang(struct profile *profile, struct dice *dice, enum hang_kind kind,
                            struct tick_range when)
{
    struct hang_row rows[2];
    for (int i = 0; i < COUNT_OF(rows); i++) {
        rows[i] = (struct hang_row){
            .thread = "web-1", .pool = "web-*", .lock = "a.Lock", .owner = "db-1", .threads = 2};
        rows[i].state = roll(dice, 2) ? STATE_BLOCKED : STATE_IO;
        rows[i].peer = rows[i].state == STATE_IO ? "10.0.0.7:5432" : NULL;
        rows[i].wait = roll(dice, HANG_WAITS);
        rows[i].stack = push_function(profile, random_stack(profile, dice), "a.Cart.add");
    }
    struct hang hang = {.id = 1 + kind, .kind = kind, .threads = 4, .row_count = 2, .rows = rows};
    hang.first_tick = (int64_t)when.first_tick - roll(dice, 1000);
    hang.end_tick = (int64_t)(when.first_tick + when.length);
    hang.is_open = roll(dice, 2);
    hang.held_up = kind == HANG_DEADLOCK ? roll(dice, 3) : 0;
    profile_add_hang(profile, &hang);
}

static void add_random_figures(struct profile *profile, struct dice *dice, struct tick_range when)
{
    const struct figure_key of_jvm[] = {{FIGURE_PAUSES, "full GC (System.gc())", NULL},
                                        {FIGURE_PAUSES, PAUSE_OTHER, NULL},
                                        {FIGURE_PAUSES_WATCHED, WATCHED_ALL, NULL},
                                        {FIGURE_THROTTLED_PERIODS, NULL, NULL},
                                        {FIGURE_THROTTLED_TIME, NULL, NULL},
                                        QUEUE_READ_TIME_KEY};
    for (int i = 0; i < COUNT_OF(of_jvm) + QUEUE_FIGURES; i++) {
        struct figure_key key = i < QUEUE_FIGURES ? queue_figure_key(i, "web-*") : of_jvm[i - QUEUE_FIGURES];
        uint64_t value = 1 + roll(dice, 1 << 28);
        profile_add_figure(profile, &key, (struct figure){1 + roll(dice, 1 << 16), value, value}, when);
    }
}

struct profile *random_incident(uint64_t seed)
{
    struct dice dice = {~seed, 0};
    struct profile *profile = random_profile(seed, 3);
    int ticks = (int)(profile_times(profile).duration_ns / TICK_NS);
    struct tick_range when = {.length = 1 + roll(&dice, ticks < 20 ? ticks : 20)};
    when.first_tick = (uint64_t)ticks - when.length;
    add_random_chain(profile, &dice, when);
    add_random_hang(profile, &dice, HANG_STUCK, when);
    add_random_hang(profile, &dice, HANG_DEADLOCK, when);
    add_random_figures(profile, &dice, when);
    struct error err;
    ck_assert(profile_add_trigger_reason(profile, "deadlock of 4 threads", &err));
    return profile;
}

const char *save(const struct profile *profile, const char *path)
{
    struct error err;
    enum format format;
    ck_assert(format_of_path(path, &format));
    const char *warning;
    ck_assert_msg(atomic_file_write_profile(profile, path, format, &warning, &err), "%s", err.message);
    return warning;
}

void save_bytes(const char *path, const void *bytes, size_t length)
{
    FILE *out = fopen(path, "w");
    ck_assert(out && fwrite(bytes, 1, length, out) == length && fclose(out) == 0);
}

struct profile *load(const char *path)
{
    struct error err;
    struct profile *profile = profile_read(path, TICK_NS, &err);
    ck_assert_msg(profile, "%s", err.message);
    return profile;
}

uint64_t ticks_during(const struct profile *profile, const char *pool, struct tick_range when)
{
    struct runs *runs = runs_new(profile);
    ck_assert_ptr_nonnull(runs);
    uint64_t ticks = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        size_t count = 0;
        const struct run *run = runs_of(runs, &sample, &count);
        for (; count > 0 && (!pool || strcmp(pool, sample.labels.pool) == 0); count--, run++)
            for (uint64_t bucket = run->first_bucket; bucket < run->first_bucket + run->buckets; bucket++)
                if (bucket * profile->timeline.bucket_ticks - when.first_tick < when.length)
                    ticks += run->ticks_each;
    }
    runs_free(runs);
    return ticks;
}
