/* What is idle without bytecode, as in an imported file, and the user's rules. */
#include <stdio.h>
#include <string.h>

#include "filter/call_patterns.h"
#include "profile/idle_label.h"
#include "profile/stack/stack_flags.h"
#include "tests/unit/support/suites.h"

#define THREAD "java.lang.Thread.run;"
#define TASK THREAD "java.util.concurrent.ThreadPoolExecutor.runWorker;"
#define JFR "jdk.jfr.internal.consumer."
#define PARK ";java.util.concurrent.locks.LockSupport.park;jdk.internal.misc.Unsafe.park"
#define TAKE ";java.util.concurrent.LinkedBlockingQueue.take" PARK
#define LATCH ";java.util.concurrent.CountDownLatch.await" PARK
#define WAIT ";java.lang.Object.wait"
#define SLEEP ";java.lang.Thread.sleep"
#define READ ";java.io.DataInputStream.readInt;java.net.Socket$SocketInputStream.read;sun.nio.ch.Net.poll"

static struct call_tree tree;
static size_t tree_bytes;

static void open_tree(void)
{
    ck_assert(call_tree_init(&tree, (struct mem_budget){&tree_bytes, SIZE_MAX}));
}

static void close_tree(void)
{
    call_tree_clear(&tree);
}

/* Each frame is on line 7. */
static uint32_t stack_of(const char *frames)
{
    char copy[1024];
    snprintf(copy, sizeof copy, "%s", frames);
    uint32_t stack = STACK_ROOT;
    for (char *rest = copy; rest;)
        stack = call_tree_push(&tree, stack, &(struct profile_frame){strsep(&rest, ";"), "", 7});
    return stack;
}

static const struct {
    enum idleness expected;
    const char *frames;
} by_names[] = {
    {IDLE_BY_RULE, TASK "java.util.concurrent.ThreadPoolExecutor.getTask" TAKE},
    {IDLE_BY_RULE, THREAD JFR "ChunkParser.readStreamingEvent;" JFR "ChunkParser.awaitUpdatedHeader" WAIT},
    {IDLE_INFERRED, "a.Writer.run" TAKE},
    {IDLE_INFERRED, "a.Writer.run" TAKE ";Unsafe_Park;Parker::park;__futex_wait"},
    {IDLE_INFERRED, "a.Expirer.run" SLEEP},
    {IDLE_INFERRED, "a.Journal$1.run;a.Journal.processQueue" WAIT},
    {IDLE_INFERRED, THREAD "a.Timer$Runner.run;a.Timer.nextTask;a.Timer$Queue.park" WAIT},
    {IDLE_INFERRED,
     THREAD "a.Bus$$anon$1.run;a.Utils$.tryOrStop;a.Bus$$anon$1.$anonfun$run$1;a.Bus.a$Bus$$dispatch" TAKE},
    {IDLE_INFERRED, TASK "a.MessageLoop.run" TAKE},
    {IDLE_INFERRED, THREAD "a.Server.run;a.Server.listen;java.net.ServerSocket.accept"},
    {IDLE_INFERRED, "a.App.main;a.App.runFromConfig" LATCH},
    {IDLE_INFERRED, THREAD "a.Transport.run;a.Transport.doRun;a.Transport.readCommand" READ},
    {IDLE_IF_INBOUND, THREAD "a.Session.run;a.Session.process" READ},

    {IDLE_NO, TASK "a.Orders.run" TAKE},
    {IDLE_NO, THREAD JFR "Dispatcher.dispatch;a.Metrics.export" WAIT},
    {IDLE_NO, TASK "a.Orders.lambda$load$0" SLEEP},
    {IDLE_NO, THREAD "a.Orders.lambda$load$0" SLEEP},
    {IDLE_NO, "a.Worker.run;a.Job.run" WAIT},
    {IDLE_NO, "a.Worker.run;a.Orders.confirm" TAKE},
    {IDLE_NO, "a.Worker.run;a.Worker.awaitReply" WAIT},
    {IDLE_NO, "a.Worker.run;a.Worker.waitForPrice" SLEEP},
    {IDLE_NO, "a.Worker.run;a.Worker.doWork" SLEEP},
    {IDLE_NO, "a.Worker.run;a.DbPool.take" TAKE},
    {IDLE_NO, "a.Scheduler.run;a.ThreadPool.blockForAvailableThreads" WAIT},
    {IDLE_NO, "a.Worker.run;java.util.concurrent.FutureTask.get" PARK},
    {IDLE_NO, "a.Worker.run;java.util.concurrent.ArrayBlockingQueue.put" PARK},
    {IDLE_NO, "a.Worker.run;java.util.concurrent.ExecutorCompletionService.take" TAKE},
    {IDLE_NO, "a.Worker.run;java.util.concurrent.locks.ReentrantLock.lock" PARK},
    {IDLE_NO, "a.Worker.run" LATCH},
    {IDLE_NO, "a.Ledger.reconcile" WAIT},
    {IDLE_NO, "a.Worker.run;sun.nio.ch.SelectorImpl.select;a.Handler.onKey"},
    {IDLE_NO, "a.App.main;a.Client.send" WAIT},
    {IDLE_NO, "[truncated];a.Writer.run" TAKE},
    {IDLE_NO, THREAD "a.Session.run;a.Session.readResponse" READ},
    {IDLE_NO, TASK "a.Handler.run;a.ChunkedInputStream.read" READ},
};

START_TEST(names_alone_tell_the_clear_cases)
{
    struct stack_flags *flags = stack_flags_new(&tree, &(struct idle_test){0});
    for (size_t i = 0; i < sizeof by_names / sizeof *by_names; i++) {
        uint32_t stack = stack_of(by_names[i].frames);
        stack_flags_decide(flags, stack, NULL);
        enum idleness found = idleness_of(stack_flags_of(flags, stack), STATE_WAITING);
        ck_assert_msg(found == by_names[i].expected, "%d for %s", found, by_names[i].frames);
        ck_assert_int_eq(idleness_of(stack_flags_of(flags, stack), STATE_RUNNING), IDLE_NO);
    }
    stack_flags_free(flags);
}
END_TEST

static bool fill_loop(void *context, struct call_context *contexts, size_t count)
{
    contexts[count - 1] = (struct call_context){.is_known = true, .loop = LOOP_UNENDING};
    return *(bool *)context;
}

/* A thread that stays in its wait is not walked again, so nothing could decide its stack anew. */
START_TEST(a_verdict_waits_for_the_bytecode_and_outlasts_a_compaction)
{
    struct stack_flags *flags = stack_flags_new(&tree, &(struct idle_test){0});
    stack_of("a.Dropped.first");
    uint32_t stack = stack_of(TASK "a.Orders.run" TAKE);
    bool has_bytecode = false;
    stack_flags_decide(flags, stack, &(struct context_source){&has_bytecode, fill_loop});
    ck_assert(stack_flags_of(flags, stack) & STACK_FLAG_UNDECIDED);
    has_bytecode = true;
    stack_flags_decide(flags, stack, &(struct context_source){&has_bytecode, fill_loop});

    struct call_tree old = tree;
    open_tree();
    struct stack_remap remap = {.from = &old, .to = &tree};
    uint32_t copy = stack_remap_id(&remap, stack);
    stack_flags_follow_remap(flags, &remap);
    ck_assert_uint_ne(copy, stack);
    ck_assert_int_eq(idleness_of(stack_flags_of(flags, copy), STATE_WAITING), IDLE_INFERRED);
    stack_remap_clear(&remap);
    call_tree_clear(&old);
    stack_flags_free(flags);
}
END_TEST

static const struct {
    const char *rule;
    bool matches;
} rules[] = {
    {"^a.Mailer.<init>$", true},          {"Mailer.<init> > Box$1.get", true},
    {"Box$1.get:7>Object.wait$", true},   {"Mailer.(?><init>) > get > wait", true},
    {"Box$1.get:8 > Object.wait", false}, {"Mailer > Object.wait", false},
    {"Object.wait > Box", false},         {"Thread.run > Mailer", false},
};

START_TEST(a_rule_is_a_chain_of_direct_calls)
{
    struct error err;
    char *rule = (char *)rules[_i].rule;
    struct idle_test test = {call_patterns_new("idle", &rule, 1, &err), call_patterns_may_end_in,
                             call_patterns_match, true};
    ck_assert_msg(test.context, "%s", err.message);
    struct stack_flags *flags = stack_flags_new(&tree, &test);
    unsigned found = stack_flags_of(flags, stack_of("a.Mailer.<init>;a.Box$1.get" WAIT));
    ck_assert_int_eq(idleness_of(found, STATE_RUNNING), rules[_i].matches ? IDLE_BY_RULE : IDLE_NO);
    ck_assert_uint_eq(stack_flags_matched_rules(flags), rules[_i].matches);
    stack_flags_free(flags);
    call_patterns_free(test.context);
}
END_TEST

START_TEST(a_bad_rule_is_refused_with_its_cause)
{
    struct error err;
    ck_assert(!call_patterns_new("idle", (char *[]){(char[]){"a > > b"}}, 1, &err));
    ck_assert(strstr(err.message, "a method on each side"));
    ck_assert(!call_patterns_new("idle", (char *[]){(char[]){"a>b>c>d>e>f>g>h>i"}}, 1, &err));
    ck_assert(strstr(err.message, "more than 8"));
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("idle");
    TCase *tests = tcase_create("idle");
    tcase_add_checked_fixture(tests, open_tree, close_tree);
    tcase_add_test(tests, names_alone_tell_the_clear_cases);
    tcase_add_test(tests, a_verdict_waits_for_the_bytecode_and_outlasts_a_compaction);
    tcase_add_loop_test(tests, a_rule_is_a_chain_of_direct_calls, 0, sizeof rules / sizeof *rules);
    tcase_add_test(tests, a_bad_rule_is_refused_with_its_cause);
    suite_add_tcase(suite, tests);
    return suite;
}
__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
