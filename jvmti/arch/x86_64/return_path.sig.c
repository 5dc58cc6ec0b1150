/* Finds the caller of code that has no unwind tables, such as all of musl. It follows the instructions
 * forwards to a return, without running them, and adds up what they do to sp. The frame is the same on each
 * path through a function, so any path will do. */
#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/arch/x86_64/calls.h"
#include "jvmti/arch/x86_64/instruction.h"

enum { MAX_STEPS = 512, MAX_BRANCHES = 32 };

struct position {
    uintptr_t pc, sp, fp;
    bool has_pushed_fp; /* on this path, so the stack does not hold it yet */
};

/* A search by depth, which takes each branch only after the code that follows it has led nowhere. */
struct search {
    struct position untried[MAX_BRANCHES];
    unsigned untried_count;
    uintptr_t seen[MAX_BRANCHES]; /* the addresses of the branches, so that loops end */
    unsigned seen_count;
};

/* False if the search has been here before, or can remember no more. */
static bool note_branch(struct search *search, struct position at, uintptr_t target)
{
    for (unsigned i = 0; i < search->seen_count; i++)
        if (search->seen[i] == at.pc)
            return false;
    if (search->seen_count == MAX_BRANCHES)
        return false;
    search->seen[search->seen_count++] = at.pc;
    at.pc = target;
    search->untried[search->untried_count++] = at;
    return true;
}

/* Whether the code at pc is ud2, hlt, int3, leave, or a jump through a register or a table. */
static bool is_dead_end(uintptr_t pc)
{
    uintptr_t opcode = pc + code_is(pc, "\x3e"); /* notrack */
    opcode += safe_read_u8(opcode) >> 4 == 4;    /* REX */
    if (code_is(opcode, "\xff") && (safe_read_u8(opcode + 1) & 0x38) == 0x20)
        return true;
    return code_is(pc, "\x0f\x0b") || code_is(pc, "\xf4") || code_is(pc, "\xcc") || code_is(pc, "\xc9");
}

static void follow_fp(struct position *at, const struct instruction *instruction)
{
    const int32_t word_bytes = sizeof at->fp;
    if (instruction->sp_change == -word_bytes && code_is(at->pc, "\x55")) /* push rbp */
        at->has_pushed_fp = true;
    if (instruction->sp_change == word_bytes && instruction->written >> RBP & 1 && !at->has_pushed_fp)
        at->fp = safe_read_word(at->sp);
}

/* Moves at past one instruction. A call counts as having returned. False if this path leads nowhere. */
static bool follow(struct search *search, struct position *at)
{
    struct instruction instruction = instruction_at(at->pc);
    if (!instruction.length || instruction.written >> RSP & 1)
        return false;
    if (instruction.flow == FLOW_UNKNOWN && is_dead_end(at->pc))
        return false;
    if (instruction.flow == FLOW_BRANCH && !note_branch(search, *at, instruction.target))
        return false;
    if (instruction.flow == FLOW_NEXT) {
        follow_fp(at, &instruction);
        at->sp += (uintptr_t)(intptr_t)instruction.sp_change;
    }
    at->pc = instruction.flow == FLOW_JUMP ? instruction.target : at->pc + instruction.length;
    return true;
}

static bool return_from(struct position from, struct unwind_regs *at)
{
    uintptr_t pc = safe_read_word(from.sp);
    if (from.sp < at->sp || !arch_follows_call(pc))
        return false;
    *at = (struct unwind_regs){.pc = pc, .sp = from.sp + sizeof pc, .fp = from.fp};
    return true;
}

static bool follow_to_return(struct position position, struct unwind_regs *at)
{
    struct search search = {0};
    for (int i = 0; i < MAX_STEPS; i++) {
        bool is_return = code_is(position.pc, "\xc3") || code_is(position.pc, "\xf3\xc3");
        if (is_return && return_from(position, at))
            return true;
        if (!is_return && follow(&search, &position))
            continue;
        if (search.untried_count == 0)
            return false;
        position = search.untried[--search.untried_count];
    }
    return false;
}

/* Interrupted code that leads to no return, such as the PLT, mostly has no frame. */
bool arch_step_without_rule(struct unwind_regs *at, bool at_call)
{
    struct position start = {.pc = at->pc, .sp = at->sp, .fp = at->fp};
    if (follow_to_return(start, at))
        return true;
    return !at_call && return_from(start, at);
}
