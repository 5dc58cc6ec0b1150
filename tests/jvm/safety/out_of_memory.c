/* Memory runs out in a real JVM: the Nth allocation of a cycle of start, ticks, dump and stop fails. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/jvm/harness/allocator.h"
#include "tests/jvm/suites.h"

enum {
    STRIDE = 128, /* from one N to the next; divided by TEST_SCALE */
    /* A busy machine can spoil a profile too: a tick comes too late, or finds a waiter briefly awake. So a
       cycle has this many tries, each four times as long as the one before. */
    TRIES = 6,
};

struct scenario {
    const char *workload;
    const char *options[3];
    const char *landmarks[4]; /* in the summary or the stacks */
    bool by_command;          /* or else by jattach */
    bool samples_vthreads;    /* that sampler may be in the middle of a pass at a dump */
};

static const struct scenario *scenario;
static struct jvm *jvm;
static struct allocator *allocator;
static FILE *jvm_log;
static long nth; /* the allocation that fails; 0 for none */

static bool has_failed(void)
{
    return nth > 0 && allocator->countdown <= 0;
}

static bool send_by_command(const char *action, const char *const *options, char **answer)
{
    char *line = text_of("'%s/wallprof' %s %d --timeout 100s", test_env.build, action, jvm->child.pid);
    for (; *options; options++)
        line = text_of("%s '--%s'", line, *options);
    struct child command = child_start(text_of("%s 2>&1", line));
    return child_wait(&command, answer) == 0 ||
           strstr(*answer, "no thread matched"); /* which has its own code */
}

/* The answer goes to the log if memory ran out before reply= was read. */
static bool send_by_jattach(const char *action, const char *const *options, char **answer)
{
    char *text = text_of("%s,reply=reply", action);
    for (; *options; options++)
        text = text_of("%s,%s", text, *options);
    unlink("reply");
    ck_assert_int_eq(fseek(jvm_log, 0, SEEK_END), 0);
    bool done = attach_without_reply(jvm, text) == 0;
    char logged[1024] = "";
    size_t length = fread(logged, 1, sizeof logged - 1, jvm_log);
    *answer = file_exists("reply") ? read_file("reply") : text_of("%.*s", (int)length, logged);
    return done;
}

/* options ends with NULL. */
static bool request(const char *action, const char *const *options)
{
    char *answer = NULL;
    bool failed_earlier = has_failed();
    bool done = (scenario->by_command ? send_by_command : send_by_jattach)(action, options, &answer);
    transcribe("%s", answer);
    if (has_failed() && strstr(answer, "no recording is running"))
        expect_in(read_file("own.txt"), "note: memory ran out, so the recording ended early");
    else
        ck_assert_msg(done || (has_failed() && !failed_earlier && strstr(answer, "memory")),
                      "allocation %ld: %s failed with \"%.1000s\"", nth, action, answer);
    return done;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Returns the profile's shape: its stacks, and the summary's causes with their owners, without any figure
 * that depends on the recording's length. NULL if the profile says that memory ran out. */
static const char *read_shape(bool ticks_are_even)
{
    enum { MAX_LINES = 64 };
    const struct folded *profile = folded_read("a.collapsed", 2);
    char *summary = read_file("a.txt");
    if (has_failed() && (strstr(summary, "note: memory ") || ticks_of(profile, NULL, "out of memory]") > 0))
        return NULL;
    char *lines[MAX_LINES];
    size_t count = 0;
    for (; count < profile->count && count < MAX_LINES; count++) {
        const struct folded_line *line = &profile->lines[count];
        lines[count] = text_of("[%s]%s%s", line->owner, line->stack,
                               ticks_are_even && line->ticks != profile->lines[0].ticks ? " uneven" : "");
    }
    for (char *rest = strstr(summary, "SHARE"), *line; count < MAX_LINES && (line = strsep(&rest, "\n"));)
        lines[count++] = line + strspn(line, " 0123456789.%");
    qsort(lines, count, sizeof *lines, by_text);
    const char *shape = "";
    for (size_t i = 0; i < count; i++)
        shape = text_of("%s%s\n", shape, lines[i]);
    return shape;
}

/* Threads start, end and are renamed, which changes no stack and no pool. */
static void change_threads(void)
{
    static int serial;
    jvm_call(jvm, "Pools.parkBriefly passer 0");
    jvm_call(jvm, "Names.renameByOther w-named-%d w-named-%d", serial, serial + 1);
    serial++;
}

struct cycle {
    const char *dumped; /* these two are NULL if there is no profile, or it admits a loss */
    const char *stopped;
    bool met_failure;
};

static struct cycle run_cycle(long failing, int try)
{
    static const char *const files[] = {"file=a.collapsed", "file=a.txt", NULL};
    const char *const *own = scenario->options;
    struct cycle cycle = {0};
    unlink("own.txt");
    allocator->countdown = nth = failing;
    transcribe("allocation %ld", nth);
    if (request("start",
                (const char *const[]){"interval=2ms", "file=own.txt", own[0], own[1], own[2], NULL})) {
        let_time_pass((6 * NS_PER_MS) << (2 * try));
        change_threads();
        if (request("dump", files))
            cycle.dumped = read_shape(!scenario->samples_vthreads);
        bool stopped = request("stop", files);
        if (stopped || request("stop", files)) /* a stop that fails keeps the recording */
            cycle.stopped = read_shape(true);
    }
    cycle.met_failure = has_failed();
    allocator->countdown = 0;
    return cycle;
}

static const char *learn_whole_shape(void)
{
    struct cycle cycle = {0};
    for (int try = 0; try < TRIES; try++) {
        const char *earlier = cycle.stopped;
        cycle = run_cycle(0, try);
        ck_assert_ptr_nonnull(cycle.stopped);
        bool good = earlier && strcmp(earlier, cycle.stopped) == 0 && !strstr(earlier, " uneven") &&
                    !strstr(earlier, "[unknown");
        for (int i = 0; i < COUNT_OF(scenario->landmarks) && scenario->landmarks[i]; i++)
            good = good && strstr(cycle.stopped, scenario->landmarks[i]);
        if (good)
            return cycle.stopped;
    }
    ck_abort_msg("with memory enough, the profile is:\n%.3000s", cycle.stopped);
    return NULL;
}

/* Returns whether there were that many allocations. */
static bool expect_whole_or_told(long failing, const char *whole)
{
    bool always_met = true;
    for (int try = 0;; try++) {
        struct cycle cycle = run_cycle(failing, try);
        always_met = always_met && cycle.met_failure;
        const char *shape = cycle.dumped && strcmp(cycle.dumped, whole) != 0 ? cycle.dumped : cycle.stopped;
        if (!shape || strcmp(shape, whole) == 0)
            return always_met;
        ck_assert_msg(try + 1 < TRIES, "allocation %ld: with no note, the profile is:\n%.3000s", failing,
                      shape);
    }
}

/* Some blocks are freed late. A signal slot whose signal was on its way at a stop is freed by a later stop,
 * and the command has its answer before the agent has freed the request. */
static void expect_no_leak(long failing)
{
    for (int try = 0; allocator->live != 0; try++) {
        ck_assert_msg(try < TRIES, "allocation %ld: %ld blocks are left", failing, (long)allocator->live);
        if (try > 0)
            run_cycle(0, try);
        attach(jvm, "status"); /* the JVM takes one request at a time */
    }
}

/* build.mk takes TEST_OOM_OFFSET from the commit's hash, so each commit fails other allocations. */
static long read_offset(void)
{
    const char *text = getenv("TEST_OOM_OFFSET");
    long offset = text ? strtol(text, NULL, 10) : 0;
    ck_assert_msg(offset >= 0, "TEST_OOM_OFFSET is negative");
    return offset;
}

static void sweep(const struct scenario *chosen)
{
    scenario = chosen;
    allocator = share_allocator();
    jvm = jvm_launch(
        (struct launch){.library = text_of("%s/test-jvm/libwallprof-oom.so", test_env.build),
                        .flags = "-Djdk.virtualThreadScheduler.parallelism=16" /* some are pinned */});
    jvm_log = fopen("stderr", "re");
    ck_assert_ptr_nonnull(jvm_log);
    jvm_call(jvm, "%s", scenario->workload);
    jvm_call(jvm, "Names.start w-named-0");
    attach(jvm, "status"); /* so that the command finds this agent, and does not load its own */
    const char *whole = learn_whole_shape();

    long stride = (STRIDE + test_env.scale - 1) / test_env.scale;
    long offset = read_offset();
    long first = 1 + offset % stride;
    printf("  %s: TEST_OOM_OFFSET=%ld\n", tcase_name(), offset);
    fflush(stdout);
    long failing = first;
    for (; expect_whole_or_told(failing, whole); failing += stride) {
        expect_whole_or_told(0, whole);
        expect_no_leak(failing);
    }
    ck_assert_int_gt(failing, first);
    printf("  %s: failed allocations %ld to %ld in steps of %ld\n", tcase_name(), first, failing - stride,
           stride);
    fflush(stdout);
    jvm_finish(jvm);
}

START_TEST(allocations_fail_with_owners_pools_and_idle_frames)
{
    sweep(&(struct scenario){
        "Locks.standStill",
        {"filter=^w-(class|reentrant|semaphore|named)", "group=^w-([a-z]+)", "idle=Semaphore\\.acquire"},
        .landmarks = {"held by class-* ", "held by reentrant-* ", "[semaphore];", "[named];"}});
}
END_TEST

/* Deadlocks and incidents take seconds, which is too long for each N. The soak reaches those. */
START_TEST(allocations_fail_with_executors_requests_and_triggers)
{
    sweep(&(struct scenario){
        "Awaited.standStill",
        {"filter=^(w-future|w-linked|linked|w-named.*)$", "context=mdc:user", "trigger=deadlock"},
        .landmarks = {"[w-future];", "[linked];"}});
}
END_TEST

START_TEST(allocations_fail_with_native_frames)
{
    sweep(&(struct scenario){"Pools.park web 1",
                             {"filter=^web-|^java \\(native", "native"},
                             .landmarks = {";Parker::park;", "[java (native)];"}});
}
END_TEST

START_TEST(allocations_fail_with_the_command)
{
    sweep(&(struct scenario){
        "Pools.park web 1", {"filter=^web-"}, {";Threads.parkForever;"}, .by_command = true});
}
END_TEST

START_TEST(allocations_fail_with_virtual_threads)
{
    sweep(&(struct scenario){"VirtualStates.standStill",
                             {"filter=^w-lock-virtual-virtual"},
                             {"held by o-lock-virtual-virtual "},
                             .samples_vthreads = true});
}
END_TEST

Suite *out_of_memory_suite(void)
{
    Suite *suite = suite_create("out_of_memory");
    add_test(suite, allocations_fail_with_owners_pools_and_idle_frames);
    add_test(suite, allocations_fail_with_executors_requests_and_triggers);
    add_test(suite, allocations_fail_with_native_frames);
    add_test(suite, allocations_fail_with_the_command);
    if (test_env.jdk_version >= 21)
        add_test(suite, allocations_fail_with_virtual_threads);
    return suite;
}
