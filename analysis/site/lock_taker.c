#include "analysis/site/lock_taker.h"

#include "analysis/site/package_name.h"
#include "base/text.h"

/* A method in which threads waited for a lock of one class. */
struct method_row {
    uint32_t lock_type; /* an id in lock_takers.lock_types */
    uint32_t function;
    uint32_t first_line;
};

static const struct frame *leaf_of(const struct lock_takers *takers, uint32_t stack)
{
    const struct profile *profile = call_sites_profile(takers->sites);
    return frame_at(profile, node_at(profile, stack)->frame);
}

static bool is_part_of_waiting(const struct call_sites *sites, uint32_t stack)
{
    static const char *const prefixes[] = {
        "java.util.concurrent.locks.", "sun.misc.Unsafe.",         "jdk.internal.",
        "java.lang.Object.wait",       "java.lang.VirtualThread.", "java.lang.System$"};
    const struct profile *profile = call_sites_profile(sites);
    const char *function = function_at(profile, stack);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(function, prefixes[i]))
            return true;
    return *function == '[' ||
           is_native_frame(function, strings_text(&profile->tree.names,
                                                  frame_at(profile, node_at(profile, stack)->frame)->file));
}

uint32_t stack_that_waits(const struct call_sites *sites, uint32_t stack)
{
    while (stack != STACK_ROOT && is_part_of_waiting(sites, stack))
        stack = node_at(call_sites_profile(sites), stack)->parent;
    if (stack == STACK_ROOT)
        return STACK_ROOT;
    /* All lambda classes of one class have the same name. */
    uint32_t frame = node_at(call_sites_profile(sites), stack)->frame;
    return origin_of_frame(sites, frame) == ORIGIN_SYNTHETIC ? STACK_ROOT : stack;
}

static bool add_waiter(struct lock_takers *takers, const struct sample *sample)
{
    uint32_t stack = stack_that_waits(takers->sites, sample->stack);
    if (stack == STACK_ROOT)
        return true;
    const struct frame *frame = leaf_of(takers, stack);
    struct method_row new_row = {
        .lock_type = strings_intern(&takers->lock_types, sample->labels.lock.type, NO_BUDGET),
        .function = frame->function,
        .first_line = frame->line,
    };
    if (new_row.lock_type == NO_ID)
        return false;
    uint32_t id = table_intern(&takers->methods, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct method_row *row = table_row(&takers->methods, id);
    if (frame->line < row->first_line)
        row->first_line = frame->line;
    return true;
}

bool lock_takers_init(struct lock_takers *takers, const struct call_sites *sites)
{
    *takers = (struct lock_takers){
        .sites = sites, .lock_types = strings_empty(), .methods = EMPTY_TABLE(struct method_row, 2)};
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(call_sites_profile(sites), &cursor, &sample);)
        if (sample.labels.lock.type && !add_waiter(takers, &sample))
            return false;
    return true;
}

void lock_takers_clear(struct lock_takers *takers)
{
    strings_clear(&takers->lock_types);
    table_clear(&takers->methods);
}

/* The part of the stack that ends in the outermost call of the function, or STACK_ROOT. */
static uint32_t outermost_call(const struct lock_takers *takers, uint32_t stack, uint32_t function)
{
    uint32_t found = STACK_ROOT;
    for (; stack != STACK_ROOT; stack = node_at(call_sites_profile(takers->sites), stack)->parent)
        if (leaf_of(takers, stack)->function == function)
            found = stack;
    return found;
}

/* Whether the frame has come as far as a line at which threads wait for a lock of this class. */
static bool has_passed_a_wait(const struct lock_takers *takers, uint32_t lock_type, const struct frame *frame)
{
    uint32_t id = table_find(&takers->methods,
                             &(struct method_row){.lock_type = lock_type, .function = frame->function});
    if (id == NO_ID)
        return false;
    const struct method_row *row = table_row(&takers->methods, id);
    return frame->line >= row->first_line;
}

/* The owner's frame that has passed a wait for such a lock. If there are several, we take the method in which
 * this waiter waits, or else none.
 *
 * A lock of the JDK's classes, such as Object or ReentrantLock, may be any of thousands. So for those only
 * the methods of the waiter's own class count: Config.reload for a waiter in Config.get, but not
 * Logger.write. */
static uint32_t infer_taker(const struct lock_takers *takers, const struct sample *waiter)
{
    const struct profile *profile = call_sites_profile(takers->sites);
    const struct profile_lock *lock = &waiter->labels.lock;
    uint32_t waiting = stack_that_waits(takers->sites, waiter->stack);
    if (waiting == STACK_ROOT)
        return STACK_ROOT;
    uint32_t lock_type = strings_find(&takers->lock_types, lock->type);
    bool is_common_type = starts_with(lock->type, "java.") || *lock->type == '[';
    uint32_t in_same_method = STACK_ROOT;
    uint32_t in_other_method = STACK_ROOT;
    size_t other_methods = 0;
    for (uint32_t stack = lock->owner_stack; stack != STACK_ROOT; stack = node_at(profile, stack)->parent) {
        const struct frame *frame = leaf_of(takers, stack);
        if (!has_passed_a_wait(takers, lock_type, frame))
            continue;
        if (frame->function == leaf_of(takers, waiting)->function) {
            in_same_method = stack;
        } else if (!is_common_type ||
                   is_same_class(function_at(profile, stack), function_at(profile, waiting))) {
            in_other_method = stack;
            other_methods++;
        }
    }
    if (in_same_method != STACK_ROOT)
        return in_same_method;
    return other_methods == 1 ? in_other_method : STACK_ROOT;
}

struct lock_taker lock_taker_of(const struct lock_takers *takers, const struct sample *waiter)
{
    const struct profile_lock *lock = &waiter->labels.lock;
    if (!lock->taken_in)
        return (struct lock_taker){.stack = infer_taker(takers, waiter)};
    uint32_t function = strings_find(&call_sites_profile(takers->sites)->tree.names, lock->taken_in);
    return (struct lock_taker){.stack = outermost_call(takers, lock->owner_stack, function),
                               .is_exact = true};
}
