#include "tests/unit/agent/fakes/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/signal_slot.h"
#include "profile/model.h"
#include "tests/unit/agent/fakes/fake_clock.h"

enum { LETTERS = 128, STACKS = 256, KINDS = 64 };

struct rig rig;
static struct tally {
    uint64_t ticks[LETTERS][STACKS];
    struct {
        char text[80];
        uint64_t ticks;
    } kinds[KINDS];
} emitted, all;

static void describe(const struct sample_batch *span, char *text, size_t size)
{
    const struct profile_labels *labels = &span->labels;
    const struct profile_lock *lock = &labels->lock;
    FILE *out = fmemopen(text, size, "w");
    fprintf(out, "%s %s%s", labels->thread, span->stack ? thread_state_name(labels->state) : "away",
            labels->idle ? " idle" : "");
    if (labels->home)
        fprintf(out, " of %s", labels->home);
    if (lock->type)
        fprintf(out, " on %s", lock->type);
    if (lock->owner_pool)
        fprintf(out, " held by %s%s %s", lock->owner_thread, span->owner_matches ? "" : " outside",
                thread_state_name(lock->owner_state));
    if (lock->owner_stack)
        fprintf(out, " in %s", function_at(rig.profile, lock->owner_stack));
    fclose(out);
}

static void add_to_tally(void *context, const struct sample_batch *span)
{
    struct tally *tally = context;
    if (span->stack >= STACKS || span->ticks == 0)
        abort();
    tally->ticks[(int)span->labels.thread[0]][span->stack] += span->ticks;
    char text[sizeof tally->kinds[0].text];
    describe(span, text, sizeof text);
    int i = 0;
    while (i < KINDS - 1 && tally->kinds[i].ticks > 0 && strcmp(tally->kinds[i].text, text) != 0)
        i++;
    memcpy(tally->kinds[i].text, text, sizeof text);
    tally->kinds[i].ticks += span->ticks;
}

static void take_home(void *context, const char *pool, const char *home)
{
    (void)context;
    profile_set_home(rig.profile, pool, home);
}

static void take_cpu(void *context, filter_bits matches, const char *home, const struct jvm_cpu_times *more)
{
    (void)context, (void)matches;
    profile_add_cpu(rig.profile, home, more->ran_ns, more->queued_ns);
}

static bool means_idle(void *context, const char *function)
{
    (void)context;
    return strcmp(function, "m99") == 0;
}

void rig_open_at(int64_t start_ns)
{
    struct error err;
    rig = (struct rig){.schedule = {start_ns, RIG_INTERVAL_NS, INT64_MAX, .seed = 7},
                       .changes_end = &rig.changes};
    ck_assert(signal_slots_open(0, &err));
    rig.profile = profile_new(1 << 20, &err);
    rig.stacks = stack_table_new(rig.profile, 8, &(struct idle_test){NULL, means_idle}, &err);
    rig.owners = thread_set_new(NULL, &err);
    thread_set_add_filter(rig.owners, "^in", NULL, &err);
    struct batch_sink sink = {&emitted, add_to_tally, take_home, take_cpu};
    rig.sampler =
        sampler_new(&(struct sampler_setup){rig.schedule, false, rig.stacks, rig.owners, sink}, &err);
    ck_assert_ptr_nonnull(rig.sampler);
}

void rig_open(void)
{
    still_time_begin();
    rig_open_at(monotonic_ns() + 3600 * NS_PER_S);
}

void rig_close(void)
{
    sampler_free(rig.sampler);
    signal_slots_close();
    thread_set_free(rig.owners);
    stack_table_free(rig.stacks);
    profile_free(rig.profile);
}

void rig_name(int thread, const char *name, int64_t time_ns)
{
    struct thread_change *change = malloc(sizeof *change);
    *change = (struct thread_change){.time_ns = time_ns,
                                     .id = (uintptr_t)thread,
                                     .tid = (pid_t)syscall(SYS_gettid),
                                     .name = name ? strdup(name) : NULL,
                                     .pool = name ? strdup(name) : NULL};
    *rig.changes_end = change;
    rig.changes_end = &change->next;
}

void rig_away(int thread, int64_t time_ns)
{
    struct thread_change **change = rig.changes_end;
    rig_name(thread, NULL, time_ns);
    (*change)->match_state.has_left = 1;
}

void rig_pass(int64_t now_ns)
{
    if (!sampler_pass(rig.sampler, rig.changes, now_ns))
        abort();
    rig.last_pass_ns = now_ns;
    rig.changes = NULL;
    rig.changes_end = &rig.changes;
    (void)monotonic_ns(); /* TSan holds a signal back until the next call that it intercepts */
}

int64_t rig_due_ns(void)
{
    return sampler_due_ns(rig.sampler);
}

void rig_passes(int count)
{
    for (int i = 0; i < count; i++)
        rig_pass(rig_due_ns());
}

static const uint64_t *ticks_of(char name)
{
    if (rig.last_pass_ns)
        rig_pass(rig.last_pass_ns); /* for the answers */
    all = emitted;
    sampler_report(rig.sampler, &(struct batch_sink){&all, .take = add_to_tally});
    return all.ticks[(int)name];
}

uint64_t rig_ticks(char name, int place)
{
    char method[32];
    snprintf(method, sizeof method, "m%d", place);
    return ticks_of(name)[profile_push(rig.profile, STACK_ROOT, &(struct profile_frame){method, "", 0})];
}

uint64_t rig_gap_ticks(char name, enum gap gap)
{
    return ticks_of(name)[stack_table_gap(rig.stacks, gap)];
}

uint64_t rig_total(char name)
{
    const uint64_t *ticks = ticks_of(name);
    uint64_t total = 0;
    for (int i = STACK_ROOT + 1; i < STACKS; i++)
        total += ticks[i];
    return total;
}

const char *rig_story(void)
{
    static char story[KINDS * 100];
    ticks_of(0);
    char *end = story;
    *end = '\0';
    for (int i = 0; i < KINDS && all.kinds[i].ticks > 0; i++)
        end += sprintf(end, "%s%s: %d", i ? ", " : "", all.kinds[i].text, (int)all.kinds[i].ticks);
    return story;
}
