/* The JVM's pauses, against its own logs. The filter matches only a thread that is parked. */
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum { COLLECTIONS = 3, DUMPS = 5, COLLECTORS_OF_EVERY_JDK = 3 };

/* A pause on a loaded machine may be this instead of a GC. */
#define SLOW_SYNC "select(.name | startswith(\"waiting for threads\"))"

static const struct collector {
    const char *flag;
    const char *name;
} collectors[] = {
    {"-XX:+UseSerialGC", "full GC (System.gc())"}, {"-XX:+UseParallelGC", "GC (System.gc())"},
    {"-XX:+UseG1GC", "full GC (System.gc())"},     {"-XX:+UseZGC", "ZGC"},
    {"-XX:+UseShenandoahGC", "Shenandoah GC"},
};

static double number_in_json(const char *query)
{
    return strtod(run("jq '%s' a.json", query), NULL);
}

static double count_of(const char *selection)
{
    return number_in_json(text_of("[.pauses.causes[] | %s | .count] | add // 0", selection));
}

struct logged {
    double count, total_ms;
    double cleanup_ms; /* a part of the total, which the counters of some JDKs lack */
};

static struct logged read_safepoint_log(void)
{
    const char *log = read_file("safepoints.log");
    const char *in_ns = "Total: ";
    const char *label = test_env.jdk_version < 13 ? "threads were stopped: " : in_ns;
    struct logged logged = {0};
    for (const char *at = strstr(log, label); at; at = strstr(at + 1, label)) {
        logged.count++;
        logged.total_ms += strtod(at + strlen(label), NULL) * (label == in_ns ? 1e-6 : 1e3);
    }
    label = "Cleanup: ";
    for (const char *at = strstr(log, label); at; at = strstr(at + 1, label))
        logged.cleanup_ms += strtod(at + strlen(label), NULL) * 1e-6;
    return logged;
}

static struct jvm *launch_with_log(const char *flags, const char *library)
{
    const char *log = "-Xlog:safepoint:file=safepoints.log";
    if (test_env.jdk_version == 8)
        log = "-XX:+PrintGCApplicationStoppedTime -Xloggc:safepoints.log";
    return jvm_launch((struct launch){
        .flags = text_of("-Xms256m -Xmx256m -XX:+UsePerfData -XX:+PerfDisableSharedMem %s %s", flags, log),
        .library = library});
}

/* The recording has at least the safepoints that were logged within it, and at most all that were logged. */
struct bounds {
    double least_count, least_ms, most_ms;
};

static struct bounds record_pauses(struct jvm *jvm)
{
    jvm_call(jvm, "Pools.park quiet 1");
    struct logged earlier = read_safepoint_log();
    attach(jvm, "filter=^quiet,interval=5ms,file=a.json");
    let_time_pass(20 * NS_PER_MS);
    struct logged before = read_safepoint_log();
    jvm_call(jvm, "Pauses.collect %d", COLLECTIONS);
    jvm_call(jvm, "Pauses.dumpThreads %d", DUMPS);
    struct logged after = read_safepoint_log();
    let_time_pass(20 * NS_PER_MS);
    attach(jvm, "stop");
    jvm_finish(jvm);
    struct logged all = read_safepoint_log();
    return (struct bounds){
        .least_count = after.count - before.count,
        .least_ms = after.total_ms - after.cleanup_ms - (before.total_ms - before.cleanup_ms),
        .most_ms = all.total_ms - earlier.total_ms,
    };
}

static void expect_total_within(struct bounds bounds)
{
    double total_ms = number_in_json(".pauses.total_ms");
    ck_assert_msg(total_ms > 0.9 * bounds.least_ms && total_ms < 1.1 * bounds.most_ms,
                  "%f ms, but the log has %f to %f", total_ms, bounds.least_ms, bounds.most_ms);
    ck_assert_double_ge(number_in_json(".pauses.count"), bounds.least_count);
}

START_TEST(pauses_agree_with_the_safepoint_log)
{
    const struct collector *collector = &collectors[_i];
    expect_total_within(record_pauses(launch_with_log(collector->flag, NULL)));
    double named = count_of(text_of("select(.gc and (.name | endswith(\"%s\")))", collector->name));
    ck_assert_double_ge(named + count_of(SLOW_SYNC), COLLECTIONS);
    ck_assert_double_ge(count_of("select(.gc | not)"), DUMPS - 1);
}
END_TEST

START_TEST(the_fallback_sees_pauses)
{
    expect_total_within(record_pauses(launch_with_log("-XX:+UseSerialGC", test_env.fallback_library)));
    ck_assert_double_ge(count_of("select(.gc)") + count_of(SLOW_SYNC), COLLECTIONS);
}
END_TEST

START_TEST(without_perf_data_collections_are_seen)
{
    struct bounds bounds = record_pauses(launch_with_log("-XX:+UseSerialGC -XX:-UsePerfData", NULL));
    ck_assert_double_eq(count_of("select(.name == \"GC\")"), COLLECTIONS);
    ck_assert_double_lt(number_in_json(".pauses.total_ms"), bounds.most_ms);
    expect_in(run("jq .pauses.only_gc_seen a.json"), "true");
}
END_TEST

Suite *pauses_suite(void)
{
    Suite *suite = suite_create("pauses");
    add_loop_test(suite, pauses_agree_with_the_safepoint_log,
                  test_env.jdk_version < 17 ? COLLECTORS_OF_EVERY_JDK : COUNT_OF(collectors));
    add_test(suite, the_fallback_sees_pauses);
    add_test(suite, without_perf_data_collections_are_seen);
    return suite;
}
