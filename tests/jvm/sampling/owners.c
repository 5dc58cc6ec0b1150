/* Who holds the lock, however the JVM lays out its objects and its locks. */
#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

/* A JDK ignores the flags that it does not have. */
static const char *const layouts[] = {
    "-XX:+UseG1GC -XX:BiasedLockingStartupDelay=0",
    "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers -XX:LockingMode=2",
    "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=40g",
    "-XX:+UseZGC -XX:LockingMode=1",
    "-XX:+UseZGC -XX:+ZGenerational",
    "-XX:+UseShenandoahGC",
};

static struct jvm *launch_with(const char *layout)
{
    /* Some of the flags are deprecated, which the JVM would say on stdout. */
    return jvm_launch((struct launch){
        .flags = text_of("-Xmx256m -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions "
                         "-XX:-PrintWarnings -Xlog:disable %s",
                         layout)});
}

static void expect_owner(const char *raw, const char *waiter, const char *type, const char *owner,
                         double part)
{
    expect_label(
        raw, waiter,
        text_of("lock_class:[%s] lock_owner_outside:[true] lock_owner_pool:[%s] lock_owner_state:[sleeping]",
                type, owner),
        part);
    const char *pool = text_of("thread_pool:[%s]", waiter);
    ck_assert_int_eq(ticks_labelled(raw, pool, "lock_owner_pool:"),
                     ticks_labelled(raw, pool, text_of("lock_owner_pool:[%s]", owner)));
}

static void expect_owners_of_each_kind(double part)
{
    const char *raw = labels_read("a.pb.gz");
    expect_owner(raw, "w-thin", "Locks$Inventory", "thin-*", part);
    expect_owner(raw, "w-fat", "Locks$Prices", "fat-*", part);
    expect_owner(raw, "w-class", "Locks$Inventory.class", "class-*", part);
    expect_owner(raw, "w-reentrant", "java.util.concurrent.locks.ReentrantLock$NonfairSync", "reentrant-*",
                 part);
    expect_owner(raw, "w-reader", "java.util.concurrent.locks.ReentrantReadWriteLock$NonfairSync", "writer-*",
                 part);
    ck_assert_int_eq(ticks_labelled(raw, "thread_pool:[w-semaphore]", "lock_"), 0);
    const char *summary = read_file("a.txt");
    expect_in(summary, "held by [a thread that has ended]\n");
    expect_in(summary, "held by thin-* (outside the filter) in Locks.nap:");
    expect_in(summary, "held by reentrant-* (outside the filter) in Locks.nap:");
}

START_TEST(the_owner_of_each_kind_of_lock_is_found_while_objects_move)
{
    struct jvm *jvm = launch_with(layouts[_i]);
    jvm_call(jvm, "Locks.standStill");
    attach(jvm, "filter=^w-,interval=2ms,file=a.pb.gz,file=a.txt");
    await_timely_ticks(jvm, 25);
    jvm_call(jvm, "States.collect 5");
    expect_in(attach(jvm, "status"), "signals: 0\n");
    attach(jvm, "stop");
    expect_owners_of_each_kind(0.9);
    jvm_finish(jvm);
}
END_TEST

/* A waiter's first ticks come before it blocks, and have no owner. Waits until those are at most a tenth. */
static void await_ticks_with_owners(struct jvm *jvm)
{
    static const char *const waiters[] = {"w-thin", "w-fat", "w-class", "w-reentrant", "w-reader"};
    int64_t deadline_ns = monotonic_ns() + 60 * NS_PER_S;
    for (int ready = 0; ready < COUNT_OF(waiters);) {
        ck_assert_msg(monotonic_ns() < deadline_ns, "too few ticks of %s have an owner", waiters[ready]);
        attach(jvm, "dump");
        const char *raw = labels_read("a.pb.gz");
        for (ready = 0; ready < COUNT_OF(waiters); ready++) {
            const char *pool = text_of("thread_pool:[%s]", waiters[ready]);
            int64_t with_owner = ticks_labelled(raw, pool, "lock_owner_state:[sleeping]");
            if (with_owner < 50 || 10 * with_owner < 9 * ticks_labelled(raw, pool, NULL))
                break;
        }
    }
}

START_TEST(owners_are_found_from_launch_unless_they_are_turned_off)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^w-,interval=2ms,file=a.pb.gz,file=a.txt"});
    jvm_call(jvm, "Locks.standStill");
    await_ticks_with_owners(jvm);
    attach(jvm, "stop");
    expect_owners_of_each_kind(0.8);
    attach(jvm, "filter=^w-,interval=2ms,duration=50ms,owners=off,file=b.pb.gz");
    await_file("b.pb.gz");
    expect_label(labels_read("b.pb.gz"), "w-thin", "thread_state:[blocked]", 1);
    expect_not_in(labels_read("b.pb.gz"), "lock_");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_running_owner_has_a_stack_inside_the_filter_and_a_name_outside)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Locks.holdWhileRunning %s", _i ? "w-owner-7" : "owner-7");
    attach(jvm, "filter=^w-,interval=2ms,file=a.txt");
    let_time_pass(300 * NS_PER_MS);
    if (!_i)
        expect_in(attach(jvm, "status"), "signals: 0\n");
    attach(jvm, "stop");
    expect_in(read_file("a.txt"), _i ? "held by w-owner-* running in Threads.compute"
                                     : "held by owner-7 (outside the filter), running Java code");
    jvm_finish(jvm);
}
END_TEST

START_TEST(an_owner_is_never_shown_where_it_holds_nothing)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Locks.alternate 5");
    attach(jvm, "filter=^w-,interval=1ms,file=a.txt");
    let_time_pass(1000 * NS_PER_MS);
    attach(jvm, "stop");
    const char *summary = read_file("a.txt");
    ck_assert_msg(count_in(summary, "held by w-alternate-* in Locks.inside:") == 2, "%s", summary);
    expect_not_in(summary, "in Locks.outside");
    jvm_finish(jvm);
}
END_TEST

static const char *const compilers[] = {
    "-Xint",
    "-XX:TieredStopAtLevel=1",
    "-XX:-TieredCompilation",
    "-XX:-TieredCompilation -XX:-Inline -XX:-UseCompressedOops",
};

START_TEST(the_method_that_took_a_lock_is_found_among_others_that_hold_locks)
{
    static const char *const takers[][2] = {
        {"w-this", "takeThis"},   {"w-class", "takeClass"},   {"w-constant", "takeConstant"},
        {"w-field", "takeField"}, {"w-running", "takeField"},
    };
    struct jvm *jvm =
        launch_with(text_of("-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Takers::stay "
                            "-XX:CompileCommand=dontinline,Takers::holdOuter %s",
                            compilers[_i]));
    jvm_call(jvm, "Takers.contendForEachKind");
    attach(jvm, "filter=^w-,interval=2ms,top=10,file=a.pb.gz,file=a.txt");
    let_time_pass(300 * NS_PER_MS);
    attach(jvm, "stop");
    const char *raw = labels_read("a.pb.gz");
    for (int i = 0; i < COUNT_OF(takers); i++) {
        const char *pool = text_of("thread_pool:[%s]", takers[i][0]);
        int64_t right = ticks_labelled(raw, pool, text_of("lock_taken_in:[Takers.%s]", takers[i][1]));
        ck_assert_msg(right > 0, "no tick of %s names %s", takers[i][0], takers[i][1]);
        ck_assert_int_eq(right, ticks_labelled(raw, pool, "lock_taken_in:"));
    }
    expect_in(read_file("a.txt"), ", taken in Takers.takeThis:");
    /* takeLock holds another Lock than the awaited one, and nothing tells them apart. */
    ck_assert_int_gt(ticks_labelled(raw, "thread_pool:[w-lock]", "lock_owner_pool:"), 0);
    ck_assert_int_eq(ticks_labelled(raw, "thread_pool:[w-lock]", "lock_taken_in:"), 0);
    expect_not_in(read_file("a.txt"), "taken in Takers.takeLock");
    jvm_finish(jvm);
}
END_TEST

Suite *owners_suite(void)
{
    Suite *suite = suite_create("owners");
    add_loop_test(suite, the_owner_of_each_kind_of_lock_is_found_while_objects_move, COUNT_OF(layouts));
    add_test(suite, owners_are_found_from_launch_unless_they_are_turned_off);
    add_loop_test(suite, a_running_owner_has_a_stack_inside_the_filter_and_a_name_outside, 2);
    add_test(suite, an_owner_is_never_shown_where_it_holds_nothing);
    add_loop_test(suite, the_method_that_took_a_lock_is_found_among_others_that_hold_locks,
                  COUNT_OF(compilers));
    return suite;
}
