#include "agent/engine/engine.h"

#include <stdlib.h>

#include "agent/platform/timer_thread.h"
#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/memory/allocator.h"
#include "base/memory/oom.h"
#include "base/minmax.h"
#include "filter/frame_filter.h"

/* The call tree needs only the stacks that threads are in now. The others stay for a while, so that they need
 * not be named again, and are dropped when they take a sixteenth of memlimit. */
#define MIN_SLACK_BYTES ((size_t)256 << 10)
#define MIN_TREE_LIMIT_BYTES ((size_t)4 << 20)

struct feed {
    uint64_t settings; /* their hash */
    bool native, owners, virtual;
    struct schedule schedule;
    struct thread_set *threads;
    struct frame_filter *idle;
    struct ticker *ticker;
    uint64_t earlier_shortages;
    /* The rest is for whoever has the turn. */
    struct profile *tree; /* has stacks, and no ticks */
    size_t compact_bytes; /* that it held after it was last compacted */
    size_t slack_bytes;
    int64_t next_retry_ns; /* for compacting a tree that stays nearly full */
    struct stack_table *stacks;
    struct sampler *sampler;
    struct surveyor *surveyor; /* NULL if virtual threads are not wanted */
    struct ledger *ledgers;
};

struct feed *feed_new(const struct options *options, struct error *err)
{
    struct feed *feed = malloc(sizeof *feed);
    if (!feed) {
        fail(err, "out of memory");
        return NULL;
    }
    *feed = (struct feed){options_hash_of_sampling(options),
                          options->native,
                          options->owners,
                          options->virtual,
                          .schedule = {.interval_ns = options->interval_ns, .end_ns = INT64_MAX},
                          .earlier_shortages = shortage_count(),
                          .slack_bytes = MIN_SLACK_BYTES};
    if ((feed->threads = thread_set_new(options->group, err)) &&
        (feed->idle = frame_filter_new("idle", options->idle, options->idle_count, err)) &&
        (feed->tree = profile_new(MIN_TREE_LIMIT_BYTES, err)) &&
        (feed->stacks = stack_table_new(feed->tree, options->depth,
                                        &(struct idle_test){feed->idle, frame_filter_matches}, err)))
        return feed;
    feed_free(feed);
    return NULL;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    ticker_free(feed->ticker);
    surveyor_free(feed->surveyor);
    turn_take();
    sampler_free(feed->sampler);
    mailboxes_close();
    turn_give();
    stack_table_free(feed->stacks);
    profile_free(feed->tree);
    frame_filter_free(feed->idle);
    thread_set_free(feed->threads);
    free(feed);
    allocator_trim();
}

bool feed_suits(const struct feed *feed, const struct options *options)
{
    turn_take();
    bool is_sound = !feed_has_failed(feed) && !surveyor_has_failed(feed->surveyor);
    turn_give();
    return is_sound && feed->settings == options_hash_of_sampling(options);
}

static void take_span(void *feed, const struct span *span)
{
    for (struct ledger *ledger = ((struct feed *)feed)->ledgers; ledger; ledger = ledger->next)
        ledger_take(ledger, span);
}

static void take_home(void *feed, const char *pool, const char *home)
{
    for (struct ledger *ledger = ((struct feed *)feed)->ledgers; ledger; ledger = ledger->next)
        profile_set_home(ledger->graft.to, pool, home);
}

static void take_cpu(void *context, filter_bits matches, const char *home, const struct jvm_cpu_times *more)
{
    const struct feed *feed = context;
    uint64_t tick = sampler_counts(feed->sampler).ticks;
    for (struct ledger *ledger = feed->ledgers; ledger; ledger = ledger->next)
        if (matches & ledger->filter && tick >= ledger_start_tick(ledger) && tick < ledger->end_tick)
            profile_add_cpu(ledger->graft.to, home, more->ran_ns, more->queued_ns);
}

static size_t compaction_threshold(const struct feed *feed)
{
    return feed->compact_bytes + larger(feed->slack_bytes, feed->compact_bytes / 2);
}

/* A tree that is nearly full of stacks in use is tried again now and then, since they may have gone out of
 * use. */
static bool needs_compacting(const struct feed *feed)
{
    size_t bytes = profile_totals(feed->tree).bytes;
    if (bytes > compaction_threshold(feed))
        return true;
    return bytes > profile_limit(feed->tree) / 2 && monotonic_ns() > feed->next_retry_ns;
}

/* Moves the stacks that threads are in to a new tree, and frees the old one. */
static void compact_tree(struct feed *feed)
{
    const int64_t time_part = 100;
    struct stack_move move;
    int64_t start_ns = monotonic_ns();
    if (!stack_table_begin_move(feed->stacks, &move))
        return;
    for (struct ledger *ledger = feed->ledgers; ledger; ledger = ledger->next)
        graft_clear(&ledger->graft);
    sampler_move(feed->sampler, &move);
    surveyor_move(feed->surveyor, &move);
    stack_table_end_move(feed->stacks, &move);
    feed->compact_bytes = profile_totals(feed->tree).bytes;
    feed->next_retry_ns = start_ns + NS_PER_S + (monotonic_ns() - start_ns) * time_part;
    sampler_retry_overflow(feed->sampler);
}

/* The ticker compacts the tree, since the keeper may be busy for seconds with writing a file. */
static void after_pass(void *context)
{
    struct feed *feed = context;
    if (needs_compacting(feed))
        compact_tree(feed);
    if (feed->ledgers)
        surveyor_after_pass(feed->surveyor);
    if (!feed->surveyor || surveyor_has_failed(feed->surveyor))
        sampler_charge_carriers(feed->sampler);
}

bool feed_start(struct feed *feed, struct error *err)
{
    feed->schedule.start_ns = monotonic_ns();
    feed->schedule.seed = hash_word((uint64_t)feed->schedule.start_ns, (uint64_t)clock_ns(CLOCK_REALTIME));
    struct sampler_setup setup = {feed->schedule,
                                  feed->native,
                                  feed->stacks,
                                  feed->owners ? feed->threads : NULL,
                                  {feed, take_span, take_home, take_cpu}};
    if (!(feed->sampler = sampler_new(&setup, err)) ||
        (feed->virtual && !(feed->surveyor = surveyor_new(&setup, feed->threads, err))))
        return false;
    sampler_end(feed->sampler, 0); /* until there is a ledger */
    surveyor_count(feed->surveyor);
    feed->ticker = ticker_start(feed->sampler, feed->threads, &(struct ticker_hook){feed, after_pass}, err);
    return feed->ticker != NULL;
}

void feed_stop(struct feed *feed)
{
    surveyor_stop(feed->surveyor);
}

struct thread_set *feed_threads(const struct feed *feed)
{
    return feed->threads;
}

bool feed_wants_native(const struct feed *feed)
{
    return feed->native;
}

bool feed_has_failed(const struct feed *feed)
{
    return feed->ticker && ticker_failed(feed->ticker);
}

void feed_count_virtual_threads(struct feed *feed)
{
    surveyor_count(feed->surveyor);
}

const struct schedule *feed_schedule(const struct feed *feed)
{
    return &feed->schedule;
}

uint64_t feed_pause(struct feed *feed)
{
    ticker_pause(feed->ticker);
    return sampler_counts(feed->sampler).ticks;
}

/* So that sampling ends on time even if nobody comes to end it. */
void feed_resume(struct feed *feed)
{
    uint64_t end_tick = 0;
    for (const struct ledger *ledger = feed->ledgers; ledger; ledger = ledger->next)
        end_tick = ledger->end_tick > end_tick ? ledger->end_tick : end_tick;
    sampler_end(feed->sampler, end_tick == 0            ? 0
                               : end_tick == UINT64_MAX ? INT64_MAX
                                                        : schedule_moment_ns(&feed->schedule, end_tick - 1));
    ticker_resume(feed->ticker);
}

void feed_settle(struct feed *feed, uint64_t tick)
{
    const struct timespec nap = timespec_of(NS_PER_MS / 2);
    const int64_t answer_ns = 100 * NS_PER_MS; /* for a signalled thread to get a CPU */
    const int64_t survey_ns = 3 * NS_PER_S;    /* for a collector's pause, in which the survey stands still */
    int64_t latest_ns = monotonic_ns() + survey_ns;
    int64_t deadline_ns = latest_ns;
    for (;;) {
        feed_pause(feed);
        bool settled =
            surveyor_settle(feed->surveyor) >= tick && sampler_settled_ticks(feed->sampler) >= tick;
        if (surveyor_facts(feed->surveyor).done_ticks >= tick) /* so all the signals have been sent */
            deadline_ns = earlier_of(deadline_ns, monotonic_ns() + answer_ns);
        turn_give();
        if (settled || feed_has_failed(feed) || monotonic_ns() > deadline_ns)
            return;
        nanosleep(&nap, NULL);
    }
}

void feed_raise_limit(struct feed *feed, size_t memlimit_bytes)
{
    uint64_t tick = feed_pause(feed);
    feed->slack_bytes = larger(feed->slack_bytes, memlimit_bytes / 16);
    size_t before_bytes = profile_limit(feed->tree);
    profile_set_limit(feed->tree, larger(before_bytes, memlimit_bytes / 2));
    bool retries =
        profile_limit(feed->tree) > before_bytes && profile_totals(feed->tree).bytes > before_bytes / 2;
    if (retries) {
        stack_table_forget(feed->stacks);
        sampler_retry_overflow(feed->sampler);
    }
    feed_resume(feed);
    /* A late pass gives its missed ticks to the stacks that it last saw, so these must be the whole ones. */
    if (retries)
        feed_settle(feed, tick + 1);
}

void feed_drop_old_stacks(struct feed *feed)
{
    if (profile_totals(feed->tree).bytes > 2 * feed->compact_bytes + MIN_SLACK_BYTES / 2)
        compact_tree(feed);
}

size_t feed_growth_bytes(const struct feed *feed)
{
    size_t most_bytes = compaction_threshold(feed);
    size_t tree_growth = most_bytes - smaller(profile_totals(feed->tree).bytes, most_bytes);
    /* Grafts keep an id for each node, and a compaction builds a second tree. */
    return tree_growth + most_bytes / 3 + feed->compact_bytes + stack_table_growth_bytes(feed->stacks);
}

struct feed_size feed_size(const struct feed *feed)
{
    return (struct feed_size){sampler_counts(feed->sampler).threads, feed->compact_bytes};
}

void feed_attach(struct feed *feed, struct ledger *ledger)
{
    ledger->graft.from = feed->tree;
    ledger->next = feed->ledgers;
    feed->ledgers = ledger;
}

void feed_report(struct feed *feed, struct ledger *ledger)
{
    struct span_sink sink = {ledger, .take = ledger_take};
    ledger->graft.from = feed->tree;
    sampler_report(feed->sampler, &sink);
    surveyor_report(feed->surveyor, &sink);
    graft_clear(&ledger->graft);
}

struct span_count {
    const struct ledger *ledger;
    struct profile_totals *totals;
};

static void count_span(void *context, const struct span *span)
{
    const struct span_count *count = context;
    ledger_count(count->ledger, span, count->totals);
}

void feed_count_open_spans(struct feed *feed, const struct ledger *ledger, struct profile_totals *totals)
{
    struct span_sink sink = {&(struct span_count){ledger, totals}, .take = count_span};
    sampler_report(feed->sampler, &sink);
    surveyor_report(feed->surveyor, &sink);
}

void feed_detach(struct feed *feed, struct ledger *ledger)
{
    struct ledger **link = &feed->ledgers;
    while (*link != ledger)
        link = &(*link)->next;
    *link = ledger->next;
    feed_report(feed, ledger);
}

struct feed_facts feed_facts(const struct feed *feed)
{
    return (struct feed_facts){sampler_counts(feed->sampler), surveyor_facts(feed->surveyor),
                               ticker_cpu_ns(feed->ticker), mailboxes_check_signal(),
                               stack_table_starved(feed->stacks) ||
                                   shortage_count() != feed->earlier_shortages};
}
