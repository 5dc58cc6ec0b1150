/* A real server, profiled by attach while it serves. */
#include "tests/jvm/suites.h"

enum { POOL_SIZE = 10 };

START_TEST(a_planted_delay_is_found_in_the_exec_pool)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "TomcatServer.start %d", POOL_SIZE);
    jvm_call(jvm, "TomcatServer.load 6 5");

    expect_in(attach(jvm, "filter=-exec-,file=a.collapsed"), text_of("recording %d of ", POOL_SIZE));
    struct moment start = jvm->last;
    int64_t delay_ns = jvm_number(jvm, text_of("TomcatServer.load 6 %d", 100 * site.scale));
    attach(jvm, "stop");
    struct range length = time_between(start, jvm->last);

    const char *pool = "http-nio-127.0.0.1-auto-1-exec-*";
    struct folded *profile = folded_read("a.collapsed", 10);
    expect_owners(profile, text_of("[%s]", pool));
    expect_time(profile, pool, POOL_SIZE, length);
    expect_share(profile, pool, ";TomcatServer$Page.doGet;TomcatServer.plantedDelay;",
                 (struct share){.part = {delay_ns, delay_ns}, .whole_ns = POOL_SIZE * length.min_ns});
    ck_assert_int_ge(ticks_of(profile, pool, ";org.apache.catalina.connector.CoyoteAdapter.service;"),
                     ticks_of(profile, pool, ";TomcatServer.plantedDelay;"));
    jvm_call(jvm, "TomcatServer.stop");
    jvm_finish(jvm);
}
END_TEST

Suite *tomcat_suite(void)
{
    Suite *suite = suite_create("tomcat");
    if (site.jdk_version >= 11)
        add_test(suite, a_planted_delay_is_found_in_the_exec_pool);
    return suite;
}
