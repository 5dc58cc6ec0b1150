/* Guards the cost of a pass by counting what it does. All bounds are upper bounds. */
#include "tests/unit/agent/fakes/fake_requests.h"
#include "tests/unit/agent/fakes/fixture.h"
#include "tests/unit/support/oom_inject.h"

enum {
    WARM_UP_PASSES = 300, /* until the idle threads are cold */
    COUNTED_PASSES = 200,
};

/* What a pass does on average. */
struct cost {
    double anchor_checks;      /* each is a TLB miss in a real JVM */
    double fingerprint_checks; /* each reads some tens of stack words */
    double walks;
    double request_reads;
    double label_reads;
    double peer_lookups;
    double kernel_reads; /* of a thread's clock or schedstat; system calls in a real JVM */
    double signals;
    double frames_named;
    double allocations;
};

static struct cost cost_so_far(void)
{
    struct sampler_stats stats = sampler_stats(fixture.sampler);
    return (struct cost){
        .anchor_checks = (double)fake_anchor_checks,
        .fingerprint_checks = (double)fake_fingerprint_checks,
        .walks = (double)stats.walks,
        .request_reads = (double)fake_request_reads,
        .label_reads = (double)fake_label_reads,
        .peer_lookups = (double)fake_peer_lookups,
        .kernel_reads = (double)fake_kernel_reads,
        .signals = (double)stats.signals,
        .frames_named = (double)fake_frames_named,
        .allocations = (double)allocation_count(),
    };
}

static void expect_at_most(const char *what, double count, double max_per_pass)
{
    double per_pass = count / COUNTED_PASSES;
    ck_assert_msg(per_pass <= max_per_pass, "%.2f %s in a pass; at most %.2f are allowed", per_pass, what,
                  max_per_pass);
}

/* move_threads runs before each pass. */
static void expect_cost(void (*move_threads)(int pass), struct cost max)
{
    struct cost before = {0};
    for (int pass = 0; pass < WARM_UP_PASSES + COUNTED_PASSES; pass++) {
        if (pass == WARM_UP_PASSES)
            before = cost_so_far();
        move_threads(pass);
        fixture_passes(1);
    }
    struct cost after = cost_so_far();
    expect_at_most("anchor checks", after.anchor_checks - before.anchor_checks, max.anchor_checks);
    expect_at_most("fingerprint checks", after.fingerprint_checks - before.fingerprint_checks,
                   max.fingerprint_checks);
    expect_at_most("walks", after.walks - before.walks, max.walks);
    expect_at_most("request reads", after.request_reads - before.request_reads, max.request_reads);
    expect_at_most("label reads", after.label_reads - before.label_reads, max.label_reads);
    expect_at_most("peer lookups", after.peer_lookups - before.peer_lookups, max.peer_lookups);
    expect_at_most("kernel reads", after.kernel_reads - before.kernel_reads, max.kernel_reads);
    expect_at_most("signals", after.signals - before.signals, max.signals);
    expect_at_most("frames named", after.frames_named - before.frames_named, max.frames_named);
    expect_at_most("allocations", after.allocations - before.allocations, max.allocations);
}

/* A Java thread's id is even. */
static int id_of(int thread)
{
    return 2 * (thread + 1);
}

static void start_idle_threads(int count)
{
    for (int i = 0; i < count; i++) {
        fake_move(id_of(i), FIXTURE_IDLE_PLACE);
        fake_threads[id_of(i)].activity = JVM_WAITING;
        fixture_name(id_of(i), "w", fixture.schedule.start_ns - 1);
    }
}

enum { IDLE_THREADS = 4000 };

static void move_none(int pass)
{
    (void)pass;
}

START_TEST(idle_threads_cost_only_a_part_of_their_anchors)
{
    const double max_anchors_per_thread = 0.3;
    const double max_fingerprints_per_thread = 0.04;
    start_idle_threads(IDLE_THREADS);
    expect_cost(move_none, (struct cost){.anchor_checks = max_anchors_per_thread * IDLE_THREADS,
                                         .fingerprint_checks = max_fingerprints_per_thread * IDLE_THREADS});
}
END_TEST

enum { AWAKE_PASSES = 10 };

static void wake_one(int pass)
{
    fake_move(id_of(pass), 1);
    if (pass >= AWAKE_PASSES)
        fake_move(id_of(pass - AWAKE_PASSES), FIXTURE_IDLE_PLACE);
}

/* One thread wakes before each pass, so each wakes once in 40 s. */
START_TEST(a_few_threads_that_wake_add_little_to_many_idle_ones)
{
    const double max_anchors_per_thread = 0.75;
    const double max_fingerprints_per_thread = 0.05; /* a thread that has woken stays hot for a while */
    const struct cost max_per_wake = {
        .walks = 2.2, .request_reads = 7, .label_reads = 7, .kernel_reads = 8, .allocations = 4};
    struct cost max = max_per_wake;
    max.anchor_checks = max_anchors_per_thread * IDLE_THREADS;
    max.fingerprint_checks = max_fingerprints_per_thread * IDLE_THREADS;
    start_idle_threads(IDLE_THREADS);
    expect_cost(wake_one, max);
}
END_TEST

enum {
    WORKERS = 200,
    PASSES_PER_WAIT = 10,
    WAITS_PER_REQUEST = 2,
};

/* Each worker serves one request after another, and waits for the same peer at two places in each. */
static void serve_requests(int pass)
{
    for (int i = 0; i < WORKERS; i++) {
        int waits = (pass + i) / PASSES_PER_WAIT;
        struct fake_request *fake = &fake_requests[id_of(i)];
        fake->request = (struct jvm_request){.kind = JVM_REQUEST_HTTP,
                                             .serial = 1 + (uint64_t)(waits / WAITS_PER_REQUEST)};
        fake->labels = (struct jvm_request_labels){.endpoint_kind = JVM_ENDPOINT_ROUTE, .endpoint = "GET /a"};
        fake->clock_ns = 1 + waits;
        fake_threads[id_of(i)].activity = JVM_IN_NATIVE;
        fake_threads[id_of(i)].port = 5432;
        fake_move(id_of(i), 1 + waits % WAITS_PER_REQUEST);
    }
}

START_TEST(busy_threads_cost_a_check_each_and_a_walk_for_each_wait)
{
    const double waits = (double)WORKERS / PASSES_PER_WAIT; /* that begin before each pass */
    const double requests = waits / WAITS_PER_REQUEST;
    const double max_fingerprints_per_worker = 1.1;
    const double max_label_reads_per_wait = 5; /* at its start, and after 1, 2, 4 and 8 ticks */
    const double max_kernel_reads_per_wait = 2;
    const double max_allocations_per_request = 4;
    start_idle_threads(WORKERS);
    expect_cost(serve_requests, (struct cost){
                                    .fingerprint_checks = max_fingerprints_per_worker * WORKERS,
                                    .walks = waits,
                                    .request_reads = WORKERS,
                                    .label_reads = max_label_reads_per_wait * waits,
                                    .peer_lookups = waits,
                                    .kernel_reads = max_kernel_reads_per_wait * waits,
                                    .allocations = max_allocations_per_request * requests,
                                });
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-cost");
    TCase *tests = tcase_create("cost");
    tcase_add_checked_fixture(tests, fixture_open, fixture_close);
    tcase_add_test(tests, idle_threads_cost_only_a_part_of_their_anchors);
    tcase_add_test(tests, a_few_threads_that_wake_add_little_to_many_idle_ones);
    tcase_add_test(tests, busy_threads_cost_a_check_each_and_a_walk_for_each_wait);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
