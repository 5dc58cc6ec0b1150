#include "tests/sampler/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/mailbox.h"

enum { LETTERS = 128, STACKS = 256 };

struct rig rig;
static struct tally {
    uint64_t ticks[LETTERS][STACKS];
} emitted, all;

static void add_to_tally(void *context, const struct span *span)
{
    struct tally *tally = context;
    if (span->stack >= STACKS || span->ticks == 0)
        abort();
    tally->ticks[(int)span->name[0]][span->stack] += span->ticks;
}

void rig_open_at(int64_t start_ns)
{
    struct error err;
    rig = (struct rig){.schedule = {start_ns, RIG_INTERVAL_NS, INT64_MAX, .seed = 7},
                       .changes_end = &rig.changes};
    ck_assert(mailboxes_open(0, &err));
    rig.profile = profile_new(1 << 20, &err);
    rig.stacks = stack_table_new(rig.profile, 8, &err);
    rig.sampler =
        sampler_new(&rig.schedule, false, rig.stacks, &(struct span_sink){&emitted, add_to_tally}, &err);
    ck_assert_ptr_nonnull(rig.sampler);
}

void rig_open(void)
{
    rig_open_at(monotonic_ns() + 3600 * NS_PER_S);
}

void rig_close(void)
{
    sampler_free(rig.sampler);
    mailboxes_close();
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
    sampler_report(rig.sampler, &(struct span_sink){&all, add_to_tally});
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
    for (int i = 0; i < STACKS; i++)
        total += ticks[i];
    return total;
}
