/* A thread goes through jobs of three colours, and may move on between any two of the sampler's reads. A
 * stack of one colour must never get the labels of another. */
#include <stdlib.h>

#include "base/hash.h"
#include "tests/unit/agent/fakes/worker.h"

enum { COLOURS = 3, COMMON_PLACE = 50, NO_COLOUR = -1 };

/* The places of colour N are 10 N + 1 and 10 N + 2. */
enum phase {
    PHASE_BEGUN,
    PHASE_HAS_MDC,
    PHASE_HAS_TRACE,
    PHASE_WAITS,
    PHASE_RUNS,
    PHASE_WAITS_AGAIN,
    PHASE_LEFT_TRACE,
    PHASE_LEFT_MDC,
    PHASE_IDLE,
    PHASES,
};

static const struct server {
    enum jvm_request_kind kind;
    bool has_trace, has_mdc;
    bool is_one_task; /* all jobs are in one task, as a consumer's messages are */
} servers[] = {
    {JVM_REQUEST_UNKNOWN, .has_trace = true, .has_mdc = true},
    {JVM_REQUEST_UNKNOWN, .has_trace = true},
    {JVM_REQUEST_UNKNOWN, .has_mdc = true},
    {JVM_REQUEST_TASK, .has_trace = true, .has_mdc = true},
    {JVM_REQUEST_TASK, .has_trace = true, .has_mdc = true, .is_one_task = true},
    {JVM_REQUEST_HTTP, .has_trace = true, .has_mdc = true},
};

enum { SERVERS = sizeof servers / sizeof *servers };

static struct {
    struct server server;
    uint64_t seed, draws;
    uint64_t job;
    enum phase phase;
    int colour;
    int moves_left; /* in this pass */
    uint64_t labelled_ticks, coloured_ticks;
} run;

static uint64_t below(uint64_t limit)
{
    return random_at(run.seed, run.draws++) % limit;
}

static void enter_next_phase(void)
{
    run.phase = (run.phase + 1) % PHASES;
    if (run.phase == PHASE_BEGUN) {
        run.job++;
        run.colour = (int)below(COLOURS);
    }
    bool is_between =
        run.phase == PHASE_IDLE && run.server.kind != JVM_REQUEST_UNKNOWN && !run.server.is_one_task;
    begin(is_between ? JVM_REQUEST_BETWEEN : run.server.kind, run.server.is_one_task ? 1 : run.job);
    char label[JVM_SPAN_ID_BYTES];
    snprintf(label, sizeof label, "%d-%d", run.colour, (int)run.job);
    if (run.server.has_mdc && run.phase >= PHASE_HAS_MDC && run.phase < PHASE_LEFT_MDC)
        memcpy(fake->labels.mdc_values[0], label, sizeof label);
    if (run.server.has_trace && run.phase >= PHASE_HAS_TRACE && run.phase < PHASE_LEFT_TRACE) {
        set_trace(label);
        set_endpoint(JVM_ENDPOINT_SPAN, (char[]){label[0], '\0'});
    }
    bool is_coloured = run.phase >= PHASE_WAITS && run.phase <= PHASE_WAITS_AGAIN;
    int place = is_coloured ? 10 * run.colour + 1 + (run.phase == PHASE_RUNS) : COMMON_PLACE;
    fake_move(WORKER, run.phase == PHASE_IDLE ? IDLE : place);
    fake_threads[WORKER].in_java = run.phase == PHASE_RUNS || (place == COMMON_PLACE && below(2));
}

static void move_on(void)
{
    for (uint64_t phases = 1 + below(below(2) ? 2 : 2 * PHASES); phases > 0; phases--)
        enter_next_phase();
}

static void move_on_now_and_then(void)
{
    if (run.moves_left > 0 && below(8) == 0) {
        run.moves_left--;
        move_on();
    }
}

static int colour_of_stack(uint32_t stack)
{
    const char *function = call_tree_function(stack_table_tree(fixture.stacks), stack);
    long place = *function == 'm' ? strtol(function + 1, NULL, 10) : COMMON_PLACE;
    return place < COMMON_PLACE ? (int)place / 10 : NO_COLOUR;
}

/* A label's first digit is its colour. It may be missing. */
static void expect_colour(const char *label, int colour)
{
    const char *digit = label ? strpbrk(label, "012") : NULL;
    if (digit && colour != NO_COLOUR && *digit - '0' != colour)
        ck_abort_msg("a stack of colour %d has the label %s", colour, label);
}

static void judge_batch(void *context, const struct sample_batch *batch)
{
    (void)context;
    struct profile_labels labels = labels_from_ids(&batch->labels, &fixture.texts.strings);
    int colour = colour_of_stack(batch->stack);
    expect_colour(labels.endpoint, colour);
    expect_colour(labels.context, colour);
    run.coloured_ticks += colour != NO_COLOUR ? batch->ticks : 0;
    run.labelled_ticks += colour != NO_COLOUR && (labels.context || labels.endpoint) ? batch->ticks : 0;
}

static void judge_request(void *context, const struct request_report *report)
{
    (void)context;
    for (uint32_t i = 0; i < report->request.step_count; i++)
        for (int text = REQUEST_ENDPOINT; text < REQUEST_TEXTS; text++)
            expect_colour(report->request.texts[text],
                          colour_of_stack(report->steps[i].sample.snapshot.stack));
}

static void open_with_judges(void)
{
    fixture_open_with((char *[]){"mdc:job"}, 1,
                      &(struct batch_sink){.add_batch = judge_batch, .add_request = judge_request});
    fake_threads[WORKER].activity = JVM_WAITING;
    fixture_name(WORKER, "w", fixture.schedule.start_ns - 1);
}

START_TEST(no_stack_gets_the_labels_of_another_job)
{
    run.server = servers[_i % SERVERS];
    run.seed = (uint64_t)_i;
    run.phase = PHASE_IDLE;
    for (int phase = 0; phase < 2 * PHASES; phase++) { /* only this shows that a task has several jobs */
        enter_next_phase();
        fixture_passes(1);
    }
    fake_before_read = move_on_now_and_then;
    for (int pass = 0; pass < 30000; pass++) {
        if (below(4) == 0)
            move_on();
        run.moves_left = 2;
        fake->hides_labels = below(32) == 0;
        fake->is_unreadable = below(32) == 0;
        fake_threads[WORKER].failing_walks = below(32) == 0 ? (int)below(6) : 0;
        int64_t missed_ticks = below(16) == 0 ? (int64_t)below(50) : 0;
        fixture_pass(fixture_due_ns() + missed_ticks * FIXTURE_INTERVAL_NS);
    }
    fake_before_read = NULL;
    ck_assert_uint_gt(run.labelled_ticks, run.coloured_ticks / 2);
}
END_TEST

static Suite *request_races_suite(void)
{
    Suite *suite = suite_create("request_races");
    TCase *tests = tcase_create("request_races");
    tcase_add_checked_fixture(tests, open_with_judges, fixture_close);
    tcase_add_loop_test(tests, no_stack_gets_the_labels_of_another_job, 0, 2 * SERVERS);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(request_races_suite);
}
