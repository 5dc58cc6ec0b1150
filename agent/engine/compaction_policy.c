#include "agent/engine/compaction_policy.h"

#include "base/clock.h"
#include "base/minmax.h"

/* The slack for stacks is a sixteenth of memlimit, within these bounds. It is overhead for all recordings of
 * the engine, so one with a huge memlimit must not raise it much. */
#define MIN_STACK_SLACK_BYTES ((size_t)256 << 10)
#define MAX_STACK_SLACK_BYTES ((size_t)4 << 20)
#define TEXT_SLACK_BYTES ((size_t)16 << 10)

static size_t stack_threshold_bytes(const struct compaction_policy *policy)
{
    size_t slack_bytes =
        max_u64(min_u64(policy->memlimit_bytes / 16, MAX_STACK_SLACK_BYTES), MIN_STACK_SLACK_BYTES);
    return policy->live_stack_bytes + max_u64(slack_bytes, policy->live_stack_bytes / 2);
}

static size_t text_threshold_bytes(const struct compaction_policy *policy)
{
    return policy->live_text_bytes + max_u64(TEXT_SLACK_BYTES, policy->live_text_bytes / 2);
}

bool stacks_need_compaction(const struct compaction_policy *policy, const struct stack_table *stacks)
{
    size_t bytes = stack_table_bytes(stacks);
    if (bytes > stack_threshold_bytes(policy))
        return true;
    /* A table that is nearly full of live stacks cannot grow to the threshold. We try it again now and then,
     * since its threads may have left those stacks. */
    return bytes > stack_table_limit(stacks) / 2 && monotonic_ns() > policy->next_retry_ns;
}

bool texts_need_compaction(const struct compaction_policy *policy, const struct label_texts *texts)
{
    return label_texts_bytes(texts) > text_threshold_bytes(policy);
}

bool stacks_are_mostly_unused(const struct compaction_policy *policy, const struct stack_table *stacks)
{
    return stack_table_bytes(stacks) > 2 * policy->live_stack_bytes + MIN_STACK_SLACK_BYTES / 2;
}

void note_stack_compaction(struct compaction_policy *policy, const struct stack_table *stacks,
                           int64_t start_ns)
{
    policy->live_stack_bytes = stack_table_bytes(stacks);
    /* Retries are at least a second apart, and take less than 1% of the time. */
    policy->next_retry_ns = start_ns + NS_PER_S + 100 * (monotonic_ns() - start_ns);
}

static size_t bytes_until(size_t threshold_bytes, size_t bytes)
{
    return threshold_bytes - min_u64(bytes, threshold_bytes);
}

size_t growth_until_compaction(const struct compaction_policy *policy, const struct stack_table *stacks,
                               const struct label_texts *texts)
{
    size_t stack_threshold = stack_threshold_bytes(policy);
    size_t table_bytes = bytes_until(stack_threshold, stack_table_bytes(stacks)) +
                         bytes_until(text_threshold_bytes(policy), label_texts_bytes(texts));
    size_t remap_bytes = stack_threshold / 3; /* a stack_remap keeps an id for each node */
    size_t second_table_bytes = max_u64(policy->live_stack_bytes, policy->live_text_bytes);
    return table_bytes + remap_bytes + second_table_bytes + stack_table_growth_bytes(stacks);
}
