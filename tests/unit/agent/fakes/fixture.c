#include "tests/unit/agent/fakes/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/request/tracker.h"
#include "agent/sample/signal_slot.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/request_log.h"

enum { LETTERS = 128, STACKS = 256, KINDS = 64 };

struct sampler_fixture fixture;
static struct tally {
    uint64_t ticks[LETTERS][STACKS];
    struct {
        char text[160];
        uint64_t ticks;
    } kinds[KINDS];
} emitted, all;

static void describe_further_hops(const struct lock_chain *chain, FILE *out)
{
    for (size_t i = 1; i < chain->count; i++) {
        const struct hop_ids *hop = &chain->hops[i]->labels;
        fprintf(out, " > %s", label_texts_get(&fixture.texts, hop->texts[HOP_THREAD_NAME]));
        if (hop->stack)
            fprintf(out, " %s", call_tree_function(stack_table_tree(fixture.stacks), hop->stack));
    }
    if (chain->end != CHAIN_END_NONE)
        fputs(chain->end == CHAIN_END_CYCLE ? " cycle" : " limit", out);
}

static void describe(const struct sample_batch *batch, char *text, size_t size)
{
    struct profile_labels decoded = labels_from_ids(&batch->labels, &fixture.texts.strings);
    const struct profile_labels *labels = &decoded;
    const struct profile_lock *lock = &labels->lock;
    FILE *out = fmemopen(text, size, "w");
    fprintf(out, "%s %s%s", labels->thread, batch->stack ? thread_state_name(labels->state) : "away",
            labels->idle ? " idle" : "");
    if (labels->home)
        fprintf(out, " of %s", labels->home);
    if (labels->endpoint)
        fprintf(out, " in %s", labels->endpoint);
    if (labels->peer)
        fprintf(out, " on %s", labels->peer);
    if (lock->type)
        fprintf(out, " on %s", lock->type);
    if (lock->owner_pool)
        fprintf(out, " held by %s%s %s", lock->owner_thread, batch->owner_matches ? "" : " outside",
                thread_state_name(lock->owner_state));
    if (lock->owner_stack)
        fprintf(out, " in %s", call_tree_function(stack_table_tree(fixture.stacks), lock->owner_stack));
    if (batch->chain)
        describe_further_hops(batch->chain, out);
    fclose(out);
}

static void add_to_tally(void *context, const struct sample_batch *batch)
{
    struct tally *tally = context;
    if (batch->stack >= STACKS || batch->ticks == 0)
        abort();
    const char *name = label_texts_get(&fixture.texts, batch->labels.values[LABEL_THREAD]);
    tally->ticks[(int)name[0]][batch->stack] += batch->ticks;
    char text[sizeof tally->kinds[0].text];
    describe(batch, text, sizeof text);
    int i = 0;
    while (i < KINDS - 1 && tally->kinds[i].ticks > 0 && strcmp(tally->kinds[i].text, text) != 0)
        i++;
    memcpy(tally->kinds[i].text, text, sizeof text);
    tally->kinds[i].ticks += batch->ticks;
}

static void set_home(void *context, uint32_t pool, uint32_t home)
{
    (void)context;
    profile_set_home(fixture.profile, label_texts_get(&fixture.texts, pool),
                     label_texts_get(&fixture.texts, home));
}

static void add_cpu(void *context, filter_bits matches, uint32_t pool, const struct jvm_cpu_times *added)
{
    (void)context, (void)matches;
    profile_add_cpu(fixture.profile, label_texts_get(&fixture.texts, pool), added->ran_ns, added->queued_ns);
}

static bool means_idle(void *context, const char *function)
{
    (void)context;
    return strcmp(function, "m99") == 0;
}

static uint64_t match_idle(void *context, const char *const *functions, const uint32_t *lines, size_t count)
{
    (void)context, (void)functions, (void)lines, (void)count;
    return 1;
}

static void open_sampler(int64_t start_ns, char *const *contexts, size_t context_count,
                         const struct batch_sink *sink)
{
    struct error err;
    fixture = (struct sampler_fixture){.schedule = {start_ns, FIXTURE_INTERVAL_NS, INT64_MAX, .seed = 7},
                                       .changes_end = &fixture.changes};
    ck_assert(signal_slots_open(0, &err));
    fixture.profile = profile_new(1 << 20, &err);
    fixture.stacks =
        stack_table_new(1 << 20, 8, &(struct idle_test){.may_end_in = means_idle, .match = match_idle}, &err);
    fixture.owners = thread_set_new(NULL, &err);
    thread_set_add_filter(fixture.owners, "^in", NULL, &err);
    ck_assert(label_texts_init(&fixture.texts));
    fixture.lock_owners = lock_owners_new(fixture.stacks, &fixture.texts, fixture.owners, &fixture.peers);
    fixture.peers.names = peer_names_empty();
    fixture.requests =
        request_tracker_new(contexts, context_count, fixture.stacks, &fixture.texts, &fixture.schedule);
    struct sampler_config config = {
        .schedule = fixture.schedule,
        .stacks = fixture.stacks,
        .texts = &fixture.texts,
        .peers = &fixture.peers,
        .owners = fixture.lock_owners,
        .requests = fixture.requests,
        .sink = {.context = &emitted,
                 .add_batch = sink->add_batch,
                 .add_request = sink->add_request,
                 .set_home = set_home,
                 .add_cpu = add_cpu},
    };
    fixture.sampler = sampler_new(&config, &err);
    ck_assert_ptr_nonnull(fixture.sampler);
}

static const struct batch_sink tally_sink = {.add_batch = add_to_tally, .add_request = request_log_add};

void fixture_open_at(int64_t start_ns)
{
    open_sampler(start_ns, NULL, 0, &tally_sink);
}

void fixture_open_with(char *const *contexts, size_t context_count, const struct batch_sink *sink)
{
    fake_clock_begin();
    open_sampler(monotonic_ns() + 3600 * NS_PER_S, contexts, context_count, sink);
}

void fixture_open(void)
{
    fixture_open_with(NULL, 0, &tally_sink);
}

void fixture_close(void)
{
    sampler_free(fixture.sampler);
    request_tracker_free(fixture.requests);
    lock_owners_free(fixture.lock_owners);
    peer_names_clear(&fixture.peers.names);
    label_texts_clear(&fixture.texts);
    signal_slots_close();
    thread_set_free(fixture.owners);
    stack_table_free(fixture.stacks);
    profile_free(fixture.profile);
}

void fixture_name(int thread, const char *name, int64_t time_ns)
{
    struct thread_change *change = malloc(sizeof *change);
    *change = (struct thread_change){.time_ns = time_ns,
                                     .id = (uintptr_t)thread,
                                     .tid = (pid_t)syscall(SYS_gettid),
                                     .name = name ? strdup(name) : NULL,
                                     .pool = name ? strdup(name) : NULL};
    *fixture.changes_end = change;
    fixture.changes_end = &change->next;
}

void fixture_filter_out(int thread, int64_t time_ns)
{
    struct thread_change **change = fixture.changes_end;
    fixture_name(thread, NULL, time_ns);
    (*change)->match_state.has_left = 1;
}

void fixture_pass(int64_t now_ns)
{
    if (!sampler_pass(fixture.sampler, fixture.changes, now_ns))
        abort();
    fixture.last_pass_ns = now_ns;
    fixture.changes = NULL;
    fixture.changes_end = &fixture.changes;
    (void)monotonic_ns(); /* TSan holds a signal back until the next call that it intercepts */
}

int64_t fixture_due_ns(void)
{
    return sampler_due_ns(fixture.sampler);
}

void fixture_passes(int count)
{
    for (int i = 0; i < count; i++)
        fixture_pass(fixture_due_ns());
}

static const uint64_t *ticks_of(char name)
{
    if (fixture.last_pass_ns)
        fixture_pass(fixture.last_pass_ns); /* collects the results of signals */
    all = emitted;
    sampler_report(fixture.sampler, &(struct batch_sink){&all, .add_batch = add_to_tally});
    return all.ticks[(int)name];
}

uint64_t fixture_ticks(char name, int place)
{
    char method[32];
    snprintf(method, sizeof method, "m%d", place);
    return ticks_of(name)[call_tree_push(stack_table_tree(fixture.stacks), STACK_ROOT,
                                         &(struct profile_frame){method, "", 0})];
}

uint64_t fixture_no_stack_ticks(char name, enum no_stack_reason reason)
{
    return ticks_of(name)[stack_table_placeholder(fixture.stacks, reason)];
}

uint64_t fixture_total(char name)
{
    const uint64_t *ticks = ticks_of(name);
    uint64_t total = 0;
    for (int i = STACK_ROOT + 1; i < STACKS; i++)
        total += ticks[i];
    return total;
}

const char *fixture_summary(void)
{
    static char summary[KINDS * 180];
    ticks_of(0);
    char *end = summary;
    *end = '\0';
    for (int i = 0; i < KINDS && all.kinds[i].ticks > 0; i++)
        end += sprintf(end, "%s%s: %d", i ? ", " : "", all.kinds[i].text, (int)all.kinds[i].ticks);
    return summary;
}
