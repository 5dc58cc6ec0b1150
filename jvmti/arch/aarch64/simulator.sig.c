#include "jvmti/arch/aarch64/simulator.h"

#include <string.h>
#include <ucontext.h>

#include "jvmti/arch/aarch64/effect.h"

struct cpu cpu_from_context(const void *ucontext)
{
    const mcontext_t *context = &((const ucontext_t *)ucontext)->uc_mcontext;
    struct cpu cpu = {.pc = context->pc};
    memcpy(cpu.x, context->regs, sizeof context->regs);
    cpu.x[SP] = context->sp;
    return cpu;
}

struct cpu cpu_from_regs(const struct unwind_regs *regs)
{
    return (struct cpu){.pc = regs->pc, .x = {[FP] = regs->fp, [LR] = regs->lr, [SP] = regs->sp}};
}

uintptr_t cpu_stack_word(const struct cpu *cpu, uintptr_t address)
{
    for (unsigned i = 0; i < cpu->saved_count; i++)
        if (cpu->saved[i].address == address)
            return cpu->saved[i].value;
    return safe_read_word(address);
}

/* False if there is no room for the word. */
static bool save_word(struct cpu *cpu, uintptr_t address, uintptr_t value)
{
    unsigned i = 0;
    while (i < cpu->saved_count && cpu->saved[i].address != address)
        i++;
    if (i == MAX_SAVED_WORDS)
        return false;
    cpu->saved[i] = (struct saved_word){address, value};
    if (i == cpu->saved_count)
        cpu->saved_count++;
    return true;
}

static uintptr_t sum_if_known(uintptr_t value, uintptr_t addend)
{
    return value ? value + addend : 0;
}

/* Only fp and lr are followed into the stack and out of it. */
static bool follow_transfer(struct cpu *cpu, const struct transfer *transfer)
{
    uintptr_t base = cpu->x[transfer->base];
    bool is_in_stack = base && transfer->has_offset && (transfer->base == SP || transfer->base == FP);
    if (transfer->stride_register != NO_REGISTER) {
        uintptr_t stride = cpu->x[transfer->stride_register];
        cpu->x[transfer->base] = stride ? sum_if_known(base, stride) : 0;
    } else {
        cpu->x[transfer->base] = sum_if_known(base, transfer->base_change);
    }
    for (unsigned i = 0; i < transfer->count; i++) {
        unsigned reg = transfer->registers[i];
        uintptr_t address = base + transfer->offset + i * sizeof address;
        bool is_followed = is_in_stack && transfer->bytes == sizeof address && (reg == FP || reg == LR);
        if (transfer->is_load && reg != ZR)
            cpu->x[reg] = is_followed ? cpu_stack_word(cpu, address) : 0;
        if (!transfer->is_load && is_followed && !save_word(cpu, address, cpu->x[reg]))
            return false;
    }
    return true;
}

static uintptr_t result_of(const struct cpu *cpu, const struct effect *effect)
{
    uintptr_t source = effect->source == NO_REGISTER ? 0 : cpu->x[effect->source];
    uintptr_t other = effect->subtrahend == NO_REGISTER ? 0 : cpu->x[effect->subtrahend];
    if ((effect->source != NO_REGISTER && !source) || (effect->subtrahend != NO_REGISTER && !other))
        return 0;
    return effect_result(effect, source - other);
}

static void follow_call(struct cpu *cpu)
{
    enum { FIRST_CALLEE_SAVED = 19 };
    memset(cpu->x, 0, FIRST_CALLEE_SAVED * sizeof *cpu->x);
    cpu->x[LR] = 0;
}

/* Goes each way in turn, and so gets out of loops. */
static bool takes_branch(struct cpu *cpu, uintptr_t pc)
{
    uint64_t bit = UINT64_C(1) << (pc / INSTRUCTION_BYTES % 64);
    cpu->branches ^= bit;
    return !(cpu->branches & bit);
}

/* C1 calls some stubs by setting lr and jumping. A far jump takes three instructions. */
static bool is_call_by_jump(uint32_t code, uintptr_t pc)
{
    if (!is_b(code) && !branches_by_register(code))
        return false;
    return (instruction_at(pc, is_b(code) ? -1 : -3) & 0x9f00001f) == 0x1000001e; /* adr x30 */
}

static bool is_trap(uint32_t code)
{
    bool is_undefined = code >> 16 == 0;
    return is_undefined || (code >> 24 == 0xd4 && code != SVC_0);
}

enum flow cpu_step(struct cpu *cpu)
{
    uintptr_t pc = cpu->pc;
    uint32_t code = instruction_at(pc, 0);
    cpu->pc += INSTRUCTION_BYTES;
    if (is_trap(code))
        return FLOW_LOST;
    if (is_bl(code) || is_blr(code)) {
        follow_call(cpu);
        return FLOW_NEXT;
    }
    if (is_call_by_jump(code, pc)) {
        cpu->pc = cpu->x[LR];
        follow_call(cpu);
        return FLOW_NEXT;
    }
    if (branch_target(code, pc)) {
        if (is_b(code) || takes_branch(cpu, pc))
            cpu->pc = branch_target(code, pc);
        return FLOW_NEXT;
    }
    if (branches_by_register(code)) { /* br and ret; retaa and retab name no register */
        cpu->pc = plain_return_address(cpu->x[field_rn(code) == ZR ? LR : field_rn(code)]);
        return bits(code, 21, 3) == 2 ? FLOW_RETURN : FLOW_JUMP;
    }
    struct effect effect = effect_of(code, pc);
    if (effect.kind == EFFECT_TRANSFER && !follow_transfer(cpu, &effect.transfer))
        return FLOW_LOST;
    if (effect.kind == EFFECT_COMPUTE)
        cpu->x[effect.target] = result_of(cpu, &effect);
    if (effect.kind == EFFECT_OVERWRITE)
        cpu->x[effect.target] = 0;
    return cpu->x[SP] ? FLOW_NEXT : FLOW_LOST;
}

enum flow cpu_run(struct cpu *cpu, int max_steps)
{
    for (int i = 0; i < max_steps; i++) {
        enum flow flow = cpu_step(cpu);
        if (flow != FLOW_NEXT)
            return flow;
    }
    return FLOW_LOST;
}
