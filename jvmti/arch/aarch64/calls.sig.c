/* Recognises calls, and finds return addresses that are in no unwind table's reach. */
#include "jvmti/arch/aarch64/effect.h"
#include "jvmti/arch/aarch64/kept_argument.h"
#include "jvmti/arch/aarch64/simulator.h"
#include "jvmti/arch/arch.h"

/* The constant that the instructions just before pc have put into a register, or 0. HotSpot uses adrp and
 * add, or movz and two movk. */
static uintptr_t constant_before(uintptr_t pc, unsigned reg)
{
    enum { MAX_INSTRUCTIONS = 4 };
    for (int length = 1; length <= MAX_INSTRUCTIONS; length++) {
        uintptr_t first = pc - (uintptr_t)length * INSTRUCTION_BYTES;
        struct effect effect = effect_of(instruction_at(first, 0), first);
        if (effect.kind != EFFECT_COMPUTE || effect.target != reg || effect.subtrahend != NO_REGISTER)
            return 0;
        if (effect.source == reg)
            continue;
        if (effect.source != NO_REGISTER)
            return 0;
        uintptr_t value = 0;
        for (uintptr_t at = first; at < pc; at += INSTRUCTION_BYTES) {
            effect = effect_of(instruction_at(at, 0), at);
            value = effect_result(&effect, value);
        }
        return value;
    }
    return 0;
}

/* HotSpot calls a distant target through a trampoline, which is two instructions and the target's address. */
static uintptr_t beyond_trampoline(uintptr_t target)
{
    const uintptr_t trampoline = 0xd61f010058000048; /* ldr x8, .+8; br x8 */
    return safe_read_word(target) == trampoline ? safe_read_word(target + sizeof trampoline) : target;
}

uintptr_t arch_call_target(uintptr_t pc)
{
    uintptr_t call = pc - INSTRUCTION_BYTES;
    uint32_t code = pc % INSTRUCTION_BYTES == 0 ? instruction_at(call, 0) : 0;
    if (is_bl(code))
        return beyond_trampoline(branch_target(code, call));
    if (!is_blr(code))
        return NO_CALL;
    uintptr_t target = constant_before(call, field_rn(code));
    return target ? target : CALL_BY_REGISTER;
}

bool arch_follows_call(uintptr_t pc)
{
    uint32_t code = pc % INSTRUCTION_BYTES == 0 ? instruction_at(pc, -1) : 0;
    return is_bl(code) || is_blr(code);
}

/* An entry of the PLT begins with an optional bti, and loads its target by adrp x16 and ldr x17. */
static uintptr_t beyond_plt(uintptr_t target)
{
    const uint32_t bti_c = 0xd503245f;
    uintptr_t at = instruction_at(target, 0) == bti_c ? target + INSTRUCTION_BYTES : target;
    uint32_t adrp = instruction_at(at, 0);
    uint32_t load = instruction_at(at, 1);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return target;
    return safe_read_word(effect_of(adrp, at).addend + effect_of(load, 0).transfer.offset);
}

uintptr_t arch_native_callee(uintptr_t pc)
{
    uintptr_t target = arch_call_target(pc);
    if (target == NO_CALL || target == CALL_BY_REGISTER)
        return 0;
    return kept_argument_beyond_stub(beyond_plt(target));
}

/* The saved fp and lr mostly lie at the low end of a frame, so the search for them starts at sp. */
uintptr_t arch_reserved_stack_bytes(uintptr_t function, uintptr_t pc)
{
    (void)function, (void)pc;
    return 0;
}

/* The PLT, the vDSO and musl have no tables. Their code ends in a jump, with the return address still in lr,
 * or in a return. */
bool arch_step_without_rule(struct unwind_regs *at, bool at_call)
{
    enum { MAX_STEPS = 512 };
    struct cpu cpu = cpu_from_regs(at);
    if (cpu_run(&cpu, MAX_STEPS) == FLOW_LOST)
        return false;
    uintptr_t pc = plain_return_address(cpu.x[LR]);
    if (!arch_follows_call(pc) || cpu.x[SP] < at->sp || (at_call && cpu.x[SP] == at->sp))
        return false;
    *at = (struct unwind_regs){.pc = pc, .sp = cpu.x[SP], .fp = cpu.x[FP]};
    return true;
}

/* Follows a function's code from its start to a call of leaf, by many paths. Gives the return address of that
 * call if the function has saved its own return address by then, slot_offset bytes above sp. */
static uintptr_t find_call(uintptr_t function, uintptr_t leaf, uintptr_t slot_offset)
{
    enum { PATHS = 24, MAX_STEPS = 256, MARK = 0x1000 };
    /* Any address will do, since what is loaded does not matter. */
    const uintptr_t entry_sp = USER_ADDRESS_END;
    uint64_t branches = 0;
    for (uint64_t path = 1; path <= PATHS; path++) {
        struct cpu cpu = {.pc = function, .x = {[LR] = MARK, [SP] = entry_sp}, .branches = branches};
        for (int i = 0; i < MAX_STEPS; i++) {
            uintptr_t next = cpu.pc + INSTRUCTION_BYTES;
            if (is_bl(instruction_at(cpu.pc, 0)) && arch_native_callee(next) == leaf)
                return cpu_stack_word(&cpu, cpu.x[SP] + slot_offset) == MARK ? next : 0;
            if (cpu_step(&cpu) != FLOW_NEXT)
                break;
        }
        branches = path * 0x9e3779b97f4a7c15;
    }
    return 0;
}

/* The caller has saved its own return address not far above sp. That address tells which function the caller
 * is, and the function's code tells where it calls the leaf. */
uintptr_t arch_recover_link_register(uintptr_t leaf, uintptr_t sp)
{
    enum { MAX_SEARCH_BYTES = 512, MAX_CANDIDATES = 4 };
    int candidates = 0;
    for (uintptr_t offset = 0; offset < MAX_SEARCH_BYTES && candidates < MAX_CANDIDATES;
         offset += sizeof sp) {
        uintptr_t word = plain_return_address(safe_read_word(sp + offset));
        uintptr_t function = word > UINT16_MAX ? arch_native_callee(word) : 0;
        if (!function)
            continue;
        candidates++;
        uintptr_t lr = find_call(function, leaf, offset);
        if (lr)
            return lr;
    }
    return 0;
}
