/* Waits that lead through several threads. */
#include <stdlib.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

START_TEST(a_chain_is_followed_across_the_filter_without_a_signal)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Chains.standStill %s", _i ? "running" : "sleeping");
    attach(jvm, "filter=^w-,interval=10ms,file=a.pb.gz,file=a.txt,file=a.json");
    await_timely_ticks(jvm, 30);
    if (!_i) /* a running thread would have a stack while it is paused */
        jvm_call(jvm, "States.collect 2");
    expect_in(attach(jvm, "status"), "signals: 0\n");
    attach(jvm, "stop");
    const char *summary = read_file("a.txt");
    expect_in(summary, "held by cart-* (outside the filter) in Chains.loadPrices:");
    expect_in(summary,
              "which waits for Chains$Prices, held by prices-* (outside the filter) in Chains.loadPrices:");
    expect_in(summary,
              _i ? "which waits for ReentrantLock, held by export-1 (outside the filter), running Java code"
                 : "which waits for ReentrantLock, held by export-* (outside the filter) in Chains.export:");
    run("jq -e '.root_causes[0] | .pool == \"export-*\" and .share_percent > 90 and "
        "(.indirect_threads / .direct_threads | round) == 3' a.json");
    expect_label(labels_read("a.pb.gz"), "w-web-*", "lock_owner_pool:[cart-*]", 0.9);
    jvm_finish(jvm);
}
END_TEST

/* Each tick draws one of the four connections. Among 500 draws, sched-* is 6 standard errors from 2.5 or 3.5.
 */
START_TEST(a_future_leads_to_the_holders_of_connections_and_to_their_peer)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    long long port = jvm_number(jvm, "PriceChain.standStill");
    attach(jvm, "filter=^http-,interval=2ms,file=a.txt");
    await_timely_ticks(jvm, 500);
    expect_in(attach(jvm, "status"), "signals: 0\n");
    attach(jvm, "stop");
    const char *summary = read_file("a.txt");
    expect_in(summary, "  waits for pricing-* (outside the filter) in PriceChain.load:");
    expect_in(summary, "waits for sched-* (outside the filter): 3 of 4 connections, in PriceChain.export:");
    expect_in(summary, text_of("socket read 127.0.0.1:%lld", port));
    expect_in(summary, "  probably sched-* (outside the filter) in PriceChain.export:");
    jvm_finish(jvm);
}
END_TEST

static double percent_behind(const char *pool)
{
    return strtod(
        run("jq '[.causes[0].waits_for[].waits_for[] | select(.pool == \"%s\") | .cause_percent] | add' "
            "a.json",
            pool),
        NULL);
}

START_TEST(the_branches_of_a_chain_have_their_true_shares)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Chains.addAlternating");
    attach(jvm, WINDOW_OPTIONS ",file=a.json");
    const struct folded *profile = window_run(jvm, 3000);
    const char *truth = jvm_call(jvm, "Chains.truth");
    double stock_ns = (double)next_number(&truth);
    double rates_ns = (double)next_number(&truth);
    double stock_error = percent_behind("stock-*") - 100 * stock_ns / (stock_ns + rates_ns);
    double rates_error = percent_behind("rates-*") - 100 * rates_ns / (stock_ns + rates_ns);
    printf("  the shares of the second hop are off by %+.2f and %+.2f points\n", stock_error, rates_error);
    fflush(stdout);
    expect_share_error(profile, stock_error, 2);
    expect_share_error(profile, rates_error, 2);
    jvm_finish(jvm);
}
END_TEST

Suite *chains_suite(void)
{
    Suite *suite = suite_create("chains");
    add_loop_test(suite, a_chain_is_followed_across_the_filter_without_a_signal, 2);
    if (test_env.jdk_version >= 11) /* for H2 */
        add_test(suite, a_future_leads_to_the_holders_of_connections_and_to_their_peer);
    add_exclusive_test(suite, the_branches_of_a_chain_have_their_true_shares, 1);
    return suite;
}
