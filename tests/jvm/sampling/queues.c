/* The figures of executors and their queues, against workloads that know the truth. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/suites.h"

#define UNKNOWN (-1.0) /* null in JSON */

/* The first value of that key in the text. */
static double value_in(const char *json, const char *key)
{
    const char *label = text_of("\"%s\":", key);
    const char *at = strstr(json, label);
    ck_assert_msg(at, "%s is not in %.1000s", key, json);
    at += strlen(label) + strspn(at + strlen(label), " ");
    return strncmp(at, "null", 4) == 0 ? UNKNOWN : strtod(at, NULL);
}

static const char *pool_in(const char *json, const char *pool)
{
    const char *at = strstr(json, text_of("\"name\": \"%s-*\"", pool));
    ck_assert_msg(at, "%s is not in %.1000s", pool, json);
    return text_of("%.*s", (int)strcspn(at, "}"), at);
}

static void expect_value(const char *pool, const char *key, double truth)
{
    ck_assert_msg(fabs(value_in(pool, key) - truth) <= 0.02 * fabs(truth), "%s is not %g in %s", key, truth,
                  pool);
}

static void expect_stuck(const char *json, const char *name, double limit, double length)
{
    const char *pool = pool_in(json, name);
    expect_value(pool, "thread_limit", limit);
    expect_value(pool, "queue_length", length);
    expect_value(pool, "queue_max_length", length);
    expect_value(pool, "queue_wait_ms", UNKNOWN);
    expect_in(pool, length > 0 ? "\"saturated\": true" : "\"saturated\": false");
}

/* However slowly the agent starts, one dump makes it find the executors and the next ends their start. */
static const char *record(struct jvm *jvm, const char *filter, int duration_ms)
{
    attach(jvm, "filter=%s,interval=5ms,top=30,file=a.txt,file=a.json", filter);
    attach(jvm, "dump");
    attach(jvm, "dump");
    let_time_pass((duration_ms + 200) * NS_PER_MS);
    attach(jvm, "stop,last=%dms", duration_ms);
    return read_file("a.json");
}

START_TEST(each_kind_of_queue_has_its_length)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni"});
    jvm_call(jvm, "Queues.startStuck");
    const char *json = record(jvm, "^s-", 1000);
    expect_stuck(json, "s-linked", 2, 143);
    expect_stuck(json, "s-array", 2, 5);
    expect_stuck(json, "s-priority", 2, 7);
    expect_stuck(json, "s-transfer", 2, 8);
    expect_stuck(json, "s-forkjoin", 2, 9);
    expect_stuck(json, "s-forked", 2, 6);
    expect_stuck(json, "s-twins", 4, 21);
    expect_stuck(json, "s-growing", 2, 1);
    expect_stuck(json, "s-scheduled", 2, 12);
    expect_stuck(json, "s-later", 2, 0);
    expect_stuck(json, "s-cached", UNKNOWN, 0);
    expect_stuck(json, "s-unknown", 2, UNKNOWN);
    expect_value(pool_in(json, "s-linked"), "tasks_per_s", 0);
    expect_value(pool_in(json, "s-forked"), "tasks_per_s", UNKNOWN);
    expect_in(json, "a queue has no length, since the agent cannot read a java.util.concurrent.DelayQueue");
    expect_in(read_file("a.txt"), " queued (max 143), 0 tasks/s, limit 2\n");
    jvm_finish(jvm);
}
END_TEST

static void expect_within_a_tenth(const char *pool, const char *key, double truth)
{
    ck_assert_msg(fabs(value_in(pool, key) - truth) <= 0.1 * truth, "%s is not %g in %s", key, truth, pool);
}

static void expect_flowing(struct jvm *jvm, const char *json, const char *name, double limit, bool has_rate)
{
    char *truth =
        text_of("%s", jvm_call(jvm, "Queues.truth %s %.0f %.0f", name, value_in(json, "start_unix_ms"),
                               1000 * value_in(json, "duration_s")));
    const char *pool = pool_in(json, name);
    expect_value(pool, "thread_limit", limit);
    expect_in(pool, "\"saturated\": true");
    expect_within_a_tenth(pool, "queue_length", strtod(truth, &truth));
    if (has_rate) {
        expect_within_a_tenth(pool, "tasks_per_s", strtod(truth, &truth));
        expect_within_a_tenth(pool, "queue_wait_ms", strtod(truth, &truth));
    } else {
        expect_value(pool, "tasks_per_s", UNKNOWN);
        expect_value(pool, "queue_wait_ms", UNKNOWN);
    }
}

START_TEST(flowing_queues_have_their_rates_and_waits)
{
    static const char *const pools[] = {"q-linked",    "q-array",    "q-deque", "q-transfer",
                                        "q-scheduled", "q-forkjoin", "q-async"};
    struct jvm *jvm = jvm_launch((struct launch){0});
    bool has_tomcat = test_env.jdk_version >= 11;
    jvm_call(jvm, "Queues.startFlowing");
    jvm_call(jvm, "ServerQueues.startJetty");
    if (has_tomcat)
        jvm_call(jvm, "ServerQueues.startTomcat");
    const char *json = record(jvm, "^q-", 3000);
    for (int i = 0; i < COUNT_OF(pools); i++)
        expect_flowing(jvm, json, pools[i], 2, true);
    if (has_tomcat)
        expect_flowing(jvm, json, "q-tomcat", 2, true);
    expect_flowing(jvm, json, "q-jetty", 6, true);
    expect_flowing(jvm, json, "q-ring", 2, false); /* its head could go round unseen */
    jvm_finish(jvm);
}
END_TEST

Suite *queues_suite(void)
{
    Suite *suite = suite_create("queues");
    add_test(suite, each_kind_of_queue_has_its_length);
    add_exclusive_test(suite, flowing_queues_have_their_rates_and_waits, 1);
    return suite;
}
