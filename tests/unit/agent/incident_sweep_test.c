/* Fails the Nth allocation of a recording with requests, a deadlock, a stuck thread, pauses and
 * triggers. Its profile must have all of those, or say that memory was short. ASan finds what leaks. */
#include <glob.h>
#include <stdlib.h>

#include "agent/control/disk.h"
#include "agent/control/triggers.h"
#include "agent/engine/registry.h"
#include "agent/recording/snapshot.h"
#include "base/clock.h"
#include "base/log.h"
#include "profile/model.h"
#include "profile/pause_figures.h"
#include "profile/time/figures.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/agent/fakes/fake_pauses.h"
#include "tests/unit/agent/fakes/fake_requests.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define OPTIONS                                                                                          \
    "interval=250ms,depth=8,context=mdc:user,trigger=deadlock,trigger=stuck:5s,trigger=spike,retain=1h," \
    "file=a.pprof"
#define STEP_NS (250 * NS_PER_MS)

/* Java's threads have even ids. */
enum { FIRST = 2, SECOND = 4, WORKER = 6, READER = 8 };

enum { STEPS = 28, STEPS_A_REQUEST = 7, PAUSE_STEP = 9 };

static long successes; /* before the failure */
static struct error err;

static void set_up_threads(void)
{
    fake_pauses = (struct fake_pauses){.reports_gc = true};
    for (int thread = FIRST; thread <= READER; thread += 2) {
        fake_move(thread, thread);
        fake_threads[thread].activity = thread <= SECOND ? JVM_MONITOR_ENTER : JVM_IN_NATIVE;
        fake_name(thread, thread <= SECOND ? "locker-1" : "web-1");
    }
    fake_threads[FIRST].lock = SECOND;
    fake_threads[SECOND].lock = FIRST;
    fake_locks[FIRST].owner = FIRST;
    fake_locks[SECOND].owner = SECOND;
    fake_threads[READER].port = 5432;
    fake_requests[READER] = (struct fake_request){.request = {JVM_REQUEST_HTTP, .serial = 1}, .clock_ns = 1};
}

static void take_step(int step)
{
    int number = 1 + step / STEPS_A_REQUEST;
    fake_move(WORKER, 10 + step % 2);
    fake_requests[WORKER] = (struct fake_request){
        .request = {JVM_REQUEST_HTTP, .serial = (uint64_t)number},
        .labels = {JVM_ENDPOINT_SPAN,
                   "GET /a",
                   "4bf92f3577b34da6a3ce929d0e0e4736",
                   "00f067aa0ba902b7",
                   {{(char)('0' + number)}}},
    };
    if (step == PAUSE_STEP) {
        fake_pauses.gc[0] = (struct jvm_gc_pause){monotonic_ns(), monotonic_ns() + NS_PER_MS, .name = "GC"};
        fake_pauses.gc_count = 1;
    }
    fake_clock_advance(STEP_NS);
}

/* What the profile has, as a text. NULL if it says that memory was short. */
static const char *contents_of(const struct profile *profile)
{
    for (size_t i = 0; i < profile->comment_count; i++) {
        if (strstr(profile->comments[i].text, PROFILE_NOTE "memory "))
            return NULL;
    }
    int requests = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        requests += request.texts[REQUEST_CONTEXT] && request.texts[REQUEST_ENDPOINT];
    int hangs[HANG_KINDS] = {0};
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &hang);)
        hangs[hang.kind]++;
    static char text[100];
    snprintf(text, sizeof text, "%d requests, %d deadlock, %d stuck, %d pause", requests,
             hangs[HANG_DEADLOCK], hangs[HANG_STUCK],
             (int)profile_figure(profile, &(struct figure_key){.name = FIGURE_PAUSES}).count);
    return text;
}

static void expect_out_of_memory(void)
{
    if (!strstr(err.message, "memory"))
        ck_abort_msg("after %ld allocations: %s", successes, err.message);
}

static void record(struct recording *recording, struct triggers *triggers)
{
    for (int step = 0; step < STEPS; step++) {
        take_step(step);
        triggers_poll(triggers, recording);
    }
    recording_finish(recording);
    triggers_finish(triggers, recording);
    struct profile *profile =
        recording_snapshot(recording, WHOLE_RECORDING, &(struct recording_stats){0}, &err);
    if (!profile) {
        expect_out_of_memory();
        return;
    }
    const char *contents = contents_of(profile);
    if (contents && strcmp(contents, "4 requests, 1 deadlock, 1 stuck, 1 pause") != 0)
        ck_abort_msg("after %ld allocations: %s, and no note", successes, contents);
    profile_free(profile);
}

static void start_and_record(void)
{
    struct options options;
    struct triggers *triggers = options_parse(&options, OPTIONS, &err) ? triggers_new(&options, &err) : NULL;
    struct recording *recording = triggers ? recording_start(&options, &err) : NULL;
    if (recording)
        record(recording, triggers);
    else
        expect_out_of_memory();
    triggers_free(triggers);
    recording_free(recording);
    options_clear(&options);
}

/* Each earlier incident's file would make the next one try another name. */
static void remove_files(void)
{
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        remove(found.gl_pathv[i]);
    globfree(&found);
}

/* Fails one allocation at every third N, or 25 in a row at every sixteenth. */
START_TEST(nothing_is_lost_without_a_note)
{
    disk_stop_polling(); /* so that this thread writes the files */
    bool ran_out = true;
    for (successes = 0; ran_out; successes += (_i ? 16L : 3L) * SWEEP_STRIDE) {
        remove_files();
        ck_assert(log_open("log", &err));
        fake_clock_begin();
        set_up_threads();
        fail_allocations_after(successes, _i ? 25 : 1);
        start_and_record();
        ran_out = allocation_failed();
        ck_assert(!engine_registry_sweep());
        fake_clock_end();
    }
    char *log = read_text("log");
    assert_contains(log, "fired: deadlock");
    assert_contains(log, "; wrote a-");
    free(log);
    log_open(NULL, &err);
}
END_TEST

static Suite *incident_sweep_suite(void)
{
    TCase *tests = tcase_create("incident_sweep");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, nothing_is_lost_without_a_note, 0, 2);
    Suite *suite = suite_create("incident_sweep");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(incident_sweep_suite);
}
