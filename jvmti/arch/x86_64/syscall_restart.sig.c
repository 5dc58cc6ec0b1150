/* Restarts a system call that the sampling signal has made fail with EINTR.
 *
 * The kernel keeps a call's arguments in their registers, but it overwrites the call's number in rax with the
 * result. So we trace the number backwards through the instructions that must have run before the call, until
 * we reach a constant, or a register or stack slot that still holds it. For syscall(SYS_futex, ...):
 *
 *     caller:   mov $202,%edi     3. it is 202
 *               call syscall      2. the return address leads here, and this call leads there
 *     syscall:  mov %rdi,%rax     1. the number was in rdi
 *               ...
 *               syscall
 *
 * We give up at an instruction whose effect is unknown, and where two paths join. syscall_number.h covers
 * the callers of syscall(2) at which we give up. */
#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "base/syscalls.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/restartable.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/arch/x86_64/instruction.h"
#include "jvmti/arch/x86_64/syscall_number.h"
#include "jvmti/jvm.h"

enum {
    SYSCALL_LENGTH = 2,
    MAX_PATH = 32,      /* instructions */
    MAX_CALLERS = 3,    /* that pass the number on */
    MAX_STORES = 16,    /* between a load of the number and the system call */
    SCAN_BYTES = 2048,  /* on each side of an instruction, in which jumps to it are looked for */
    STACK_BYTES = 4096, /* above sp, in which the number may be stored */
};

/* Instructions that ran one after the other, the latest last. */
struct path {
    uintptr_t pcs[MAX_PATH];
    uint32_t count; /* may exceed MAX_PATH; the oldest are then overwritten */
};

/* The state of the backward trace. "Then" is the point that the trace has gone back to, and "now" is the
 * signal. */
struct trace {
    const ucontext_t *context;
    int reg; /* the register that held the number then */
    uintptr_t sp;
    uint32_t written; /* the registers that have changed between then and now */
    struct {
        uintptr_t start;
        uintptr_t end;
    } stores[MAX_STORES]; /* the memory that has changed between then and now */
    uint32_t store_count;
    bool has_unknown_store;
    int32_t number; /* after TRACE_FOUND */
};

enum progress { TRACE_CONTINUES, TRACE_FOUND, TRACE_LOST };

static uintptr_t register_now(const ucontext_t *context, int reg)
{
    static const int GREG_INDEXES[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                     REG_R12, REG_R13, REG_R14, REG_R15};
    return (uintptr_t)context->uc_mcontext.gregs[GREG_INDEXES[reg]];
}

/* 0 if it is not known. */
static uintptr_t address_of(const struct trace *trace, struct operand memory)
{
    if (memory.kind != OPERAND_MEMORY || trace->written >> memory.reg & 1)
        return 0;
    uintptr_t base = memory.reg == RSP ? trace->sp : register_now(trace->context, memory.reg);
    return base + (uintptr_t)(intptr_t)memory.value;
}

static void note_store(struct trace *trace, const struct instruction *instruction)
{
    uintptr_t address = address_of(trace, instruction->stored_to);
    if (!address || trace->store_count == MAX_STORES) {
        trace->has_unknown_store = true;
        return;
    }
    trace->stores[trace->store_count].start = address;
    trace->stores[trace->store_count++].end = address + instruction->stored_bytes;
}

/* Reads a stack slot as it was then. */
static bool read_slot(const struct trace *trace, uintptr_t address, void *out, size_t size)
{
    if (trace->has_unknown_store || address - register_now(trace->context, RSP) >= STACK_BYTES)
        return false;
    for (uint32_t i = 0; i < trace->store_count; i++)
        if (address < trace->stores[i].end && address + size > trace->stores[i].start)
            return false;
    return safe_read(address, out, size);
}

/* Continues the trace at source, from which the number was copied. */
static enum progress trace_source(struct trace *trace, struct operand source)
{
    if (source.kind == OPERAND_CONSTANT) {
        trace->number = source.value;
        return TRACE_FOUND;
    }
    if (source.kind != OPERAND_REGISTER) {
        if (!read_slot(trace, address_of(trace, source), &trace->number, sizeof trace->number))
            return TRACE_LOST;
        return TRACE_FOUND;
    }
    if (trace->written >> source.reg & 1) {
        trace->reg = source.reg;
        return TRACE_CONTINUES;
    }
    trace->number = (int32_t)register_now(trace->context, source.reg);
    return TRACE_FOUND;
}

static enum progress step_back(struct trace *trace, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_UNKNOWN || instruction->written >> RSP & 1)
        return TRACE_LOST;
    trace->sp -= (uintptr_t)(intptr_t)instruction->sp_change;
    trace->written |= instruction->written;
    if (instruction->stored_to.kind != OPERAND_NONE)
        note_store(trace, instruction);
    if (instruction->written >> trace->reg & 1)
        return trace_source(trace, instruction->source);
    return TRACE_CONTINUES;
}

static enum progress step_back_over(struct trace *trace, const struct path *path)
{
    enum progress progress = TRACE_CONTINUES;
    for (uint32_t i = 1; i <= path->count && progress == TRACE_CONTINUES; i++) {
        if (i > MAX_PATH)
            return TRACE_LOST;
        struct instruction instruction = instruction_at(path->pcs[(path->count - i) % MAX_PATH]);
        progress = step_back(trace, &instruction);
    }
    return progress;
}

/* The instructions that must have run just before the one at last_pc. */
struct block {
    struct path path;
    uintptr_t start;
    bool is_jump_target; /* some jump leads to start */
    uintptr_t last_pc;
};

/* Finds the block whose last instruction ends at end_pc. Decoding starts at an arbitrary byte, far earlier,
 * and falls into step with the real instructions after a few of them. */
static bool find_block(uintptr_t end_pc, struct block *block)
{
    uintptr_t start = 0;
    uintptr_t last_target = 0;
    *block = (struct block){0};
    for (uintptr_t pc = end_pc - SCAN_BYTES; pc < end_pc + SCAN_BYTES;) {
        struct instruction instruction = instruction_at(pc);
        uintptr_t next_pc = pc + (instruction.length ? instruction.length : 1);
        bool jumps = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
        if (jumps && instruction.target < end_pc && instruction.target > last_target)
            last_target = instruction.target;
        if (next_pc == end_pc)
            block->last_pc = pc;
        if (next_pc < end_pc && instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH)
            start = next_pc;
        pc = next_pc;
    }
    block->is_jump_target = last_target >= start;
    block->start = block->is_jump_target ? last_target : start;
    uintptr_t pc = block->start;
    for (uint32_t length = 1; pc < block->last_pc && length > 0; pc += length) {
        block->path.pcs[block->path.count++ % MAX_PATH] = pc;
        length = instruction_at(pc).length;
    }
    return block->last_pc && pc == block->last_pc;
}

/* The path from a call to a function's entry, through the PLT and through wrappers that end in a tail call.
 * False if there is not exactly one. */
static bool find_call_path(const struct trace *trace, uintptr_t call_pc, uintptr_t entry, struct path *path)
{
    *path = (struct path){0};
    uintptr_t pc = call_pc;
    while (pc != entry && path->count < MAX_PATH) {
        struct instruction instruction = instruction_at(pc);
        if (path->count == 0 && instruction.flow != FLOW_CALL)
            return false;
        if (path->count > 0 && instruction.flow != FLOW_NEXT && instruction.flow != FLOW_JUMP)
            return false;
        path->pcs[path->count++] = pc;
        pc = instruction.flow == FLOW_NEXT ? pc + instruction.length : instruction.target;
        /* A register says where the call went only if it has not changed since. */
        if (instruction.flow == FLOW_CALL && instruction.source.kind == OPERAND_REGISTER)
            return !(trace->written >> instruction.source.reg & 1) &&
                   register_now(trace->context, instruction.source.reg) == entry;
    }
    return pc == entry && path->count > 0;
}

/* If block starts at a function's entry, goes back over the call, and replaces block with the caller's. */
static enum progress step_back_to_caller(struct trace *trace, struct block *block)
{
    uintptr_t entry = block->start;
    uintptr_t return_pc = 0;
    struct path call;
    if (block->is_jump_target || !read_slot(trace, trace->sp, &return_pc, sizeof return_pc))
        return TRACE_LOST;
    if (!find_block(return_pc, block) || !find_call_path(trace, block->last_pc, entry, &call))
        return TRACE_LOST;
    return step_back_over(trace, &call);
}

/* The number of the system call that ends at pc, or -1. `unknown` has a bit for each register whose value
 * before the call is not in the context. */
static int32_t find_call_number(const ucontext_t *context, uintptr_t pc, uint32_t unknown)
{
    struct trace trace = {
        .context = context, .reg = RAX, .sp = register_now(context, RSP), .written = unknown};
    struct block block;
    if (!find_block(pc, &block) || block.last_pc != pc - SYSCALL_LENGTH)
        return -1;
    enum progress progress = step_back_over(&trace, &block.path);
    for (int callers = 0; progress == TRACE_CONTINUES && callers < MAX_CALLERS; callers++) {
        progress = step_back_to_caller(&trace, &block);
        if (progress == TRACE_CONTINUES)
            progress = step_back_over(&trace, &block.path);
    }
    return progress == TRACE_FOUND ? trace.number : -1;
}

void arch_prepare_restart(uintptr_t pc, uintptr_t sp)
{
    const uint32_t all_but_sp = ~(1U << RSP);
    ucontext_t context = {.uc_mcontext.gregs[REG_RSP] = (greg_t)sp};
    if (syscall_number_can_be_kept(pc) && find_call_number(&context, pc, all_but_sp) < 0)
        syscall_number_keep(pc);
}

bool jvm_restart_system_call(void *ucontext, int own_signal)
{
    const uint16_t syscall_opcode = 0x050f;
    ucontext_t *context = ucontext;
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    /* The syscall instruction leaves its return address in rcx. */
    if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP] ||
        safe_read_u16(pc - SYSCALL_LENGTH) != syscall_opcode)
        return false;
    const uint32_t overwritten = 1U << RAX | 1U << RCX | 1U << R11; /* by the syscall instruction */
    int32_t number = syscall_number_read(pc, (uintptr_t)registers[REG_RSP]);
    if (number < 0)
        number = find_call_number(context, pc, overwritten);
    if (number < 0)
        syscall_number_keep(pc); /* too late for this call */
    struct system_call call = {.number = number,
                               .arguments = {(uintptr_t)registers[REG_RDI], (uintptr_t)registers[REG_RSI],
                                             (uintptr_t)registers[REG_RDX], (uintptr_t)registers[REG_R10],
                                             (uintptr_t)registers[REG_R8], (uintptr_t)registers[REG_R9]}};
    if (!is_restartable(number) || other_signal_may_have_interrupted(context, &call, own_signal))
        return false;
    registers[REG_RAX] = number;
    registers[REG_RIP] -= SYSCALL_LENGTH;
    return true;
}
