#include "jvmti/unwind/native.h"

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/os/eh_frame.h"
#include "jvmti/os/libraries.h"

static uintptr_t stack_word(const struct walk *walk, uintptr_t address)
{
    return address >= walk->low && address < walk->high ? safe_read_word(address) : 0;
}

/* The rule's base is BASE_UNKNOWN if there is no rule for pc. */
static struct unwind_rule rule_at(const struct library *library, uintptr_t pc)
{
    struct unwind_rule rule = {.function = pc, .base = BASE_UNKNOWN};
    if (library)
        eh_frame_rule(library->frame_index, pc, &rule);
    return rule;
}

static bool is_first_function(const struct unwind_rule *rule)
{
    return rule->base != BASE_UNKNOWN && rule->return_offset == 0 &&
           (!HAS_LINK_REGISTER || rule->has_no_caller);
}

/* Moves `at` on to the caller. False if the caller cannot be found. */
static bool step(const struct walk *walk, struct unwind_regs *at, const struct unwind_rule *rule)
{
    uintptr_t sp = (rule->base == BASE_FROM_FP ? at->fp : at->sp) + (uintptr_t)rule->base_offset;
    bool returns_by_link_register = rule->return_offset == 0;
    if (rule->base == BASE_UNKNOWN || sp < at->sp || sp > walk->high)
        return false;
    if (returns_by_link_register ? !at->lr : sp == at->sp)
        return false;
    at->sp = sp;
    if (returns_by_link_register)
        at->pc = at->lr;
    else
        at->pc = plain_return_address(stack_word(walk, sp + (uintptr_t)rule->return_offset));
    at->lr = 0;
    if (rule->fp_offset)
        at->fp = stack_word(walk, sp + (uintptr_t)rule->fp_offset);
    return true;
}

/* Whether the frames from a return address on lead to the thread's Java frames or, if it has none, to its
 * first function. */
static bool leads_to_end(const struct walk *walk, struct unwind_regs at, int *steps_left)
{
    while (blob_at(at.pc).kind == BLOB_NONE) {
        struct unwind_rule rule = rule_at(library_at(at.pc - 1), at.pc - 1);
        if (is_first_function(&rule))
            return !walk->java_sp;
        if (--*steps_left <= 0 || !step(walk, &at, &rule))
            return false;
    }
    return walk->java_sp - at.sp <= MAX_BYTES_BELOW_ANCHOR;
}

static bool may_be_return_address(uintptr_t pc)
{
    bool is_code = library_at(pc) || blob_at(pc).kind != BLOB_NONE;
    return is_code && arch_follows_call(pc);
}

/* Searches the stack for the fp of a function whose rule needs it, or gives 0. The kernel tells only the sp
 * and pc of a blocked thread, so fp is unknown unless a callee has saved it.
 *
 * The frame is at least as large as the prologue made it, so the search starts above most stale words. A
 * candidate counts if a return address lies next to it and the frames from there lead to the end. A return
 * address from a call to another function is stale, or hides a tail call. Once the search has passed such an
 * address, it accepts only a call that is known to go to this function. */
static uintptr_t recover_fp(const struct walk *walk, const struct unwind_regs *at,
                            const struct unwind_rule *rule)
{
    enum { MAX_SEARCH_BYTES = 1 << 17 };
    int steps_left = 2048;
    bool in_doubt = false;
    uintptr_t first = at->sp + arch_reserved_stack_bytes(rule->function, at->pc) +
                      (uintptr_t)(rule->fp_offset - rule->lowest_offset);
    for (uintptr_t fp = first; fp - first < MAX_SEARCH_BYTES && fp < walk->high && steps_left > 0;
         fp += sizeof fp) {
        struct unwind_regs caller = {.sp = at->sp, .fp = fp};
        if (fp % FRAME_ALIGNMENT != 0 || !step(walk, &caller, rule) || !may_be_return_address(caller.pc))
            continue;
        uintptr_t target = arch_native_callee(caller.pc);
        if (target && target != rule->function)
            in_doubt = true;
        if ((target == rule->function || !in_doubt) && leads_to_end(walk, caller, &steps_left))
            return fp;
        if (caller.sp == walk->java_sp)
            break;
    }
    return 0;
}

/* A return address in no library is more likely a wrong word than code. */
static bool step_without_rule(const struct walk *walk, struct unwind_regs *at, const struct library *library,
                              bool at_call)
{
    if (at_call && !library)
        return false;
    return at->sp < walk->high && arch_step_without_rule(at, at_call);
}

/* False if the stack is full. */
static bool add_if_wanted(struct walk *walk, struct jvm_frame frame)
{
    if (!walk->stack->native)
        return true;
    return walk_add(walk, frame);
}

bool native_walk(struct walk *walk, struct unwind_regs *at, bool at_call)
{
    at->pc = arch_pc_before_patch(at->pc);
    for (; blob_at(at->pc).kind == BLOB_NONE; at_call = true) {
        uintptr_t pc = at->pc - at_call; /* a call can be a function's last instruction */
        const struct library *library = library_at(pc);
        struct unwind_rule rule = rule_at(library, pc);
        if (!library)
            libraries_stale = true;
        else if (!add_if_wanted(walk, (struct jvm_frame){.code = rule.function,
                                                         .generation = library->serial,
                                                         .kind = FRAME_NATIVE}))
            return false;
        if (is_first_function(&rule))
            return false;
        if (rule.base == BASE_FROM_FP && !at->fp)
            at->fp = recover_fp(walk, at, &rule);
        if (rule.base == BASE_FROM_SP && rule.return_offset == 0 && !at_call && !at->lr)
            at->lr = arch_recover_link_register(rule.function, at->sp + (uintptr_t)rule.base_offset);
        if (rule.base == BASE_UNKNOWN && step_without_rule(walk, at, library, at_call))
            continue;
        if (!step(walk, at, &rule)) {
            add_if_wanted(walk, gap_frame(NATIVE_GAP));
            return false;
        }
    }
    return true;
}

void native_walk_top(struct walk *walk, struct unwind_regs top)
{
    /* A thread that is attaching runs Java code before it counts as a Java thread, so there is no anchor from
     * which to go on. */
    if (native_walk(walk, &top, false) && !walk->java_sp)
        add_if_wanted(walk, gap_frame(NATIVE_GAP));
}
