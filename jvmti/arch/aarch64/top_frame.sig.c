/* A frame is well formed only at a call. From any other instruction we follow the code forwards until its
 * frame is built or removed. The caller that this gives counts only if its call instruction matches the
 * callee, and its frames lead to the root. */
#include "jvmti/unwind/top_frame.h"

#include "jvmti/arch/aarch64/effect.h"
#include "jvmti/arch/aarch64/simulator.h"
#include "jvmti/unwind/java.h"
#include "jvmti/unwind/java_call.h"
#include "jvmti/unwind/native.h"

enum {
    RECORD_BYTES = 16,         /* of a frame record: a saved fp and lr */
    MAX_ARGUMENT_BYTES = 4096, /* that an adapter or a method's entry puts on the stack */
    MAX_STUB_BYTES = 4096,     /* of a stub's frame */
    MAX_STUB_STEPS = 1024,
    BCP = 22, /* the interpreter's register for the bytecode pointer */
};

#define PUSH_RECORD 0xa9bf7bfdU /* stp x29, x30, [sp, #-16]! */

/* The register in which an interpreted method gets its caller's sp. */
static uintptr_t sender_sp(const struct cpu *cpu)
{
    return cpu->x[layout.jdk->version >= 20 ? 19 : 13];
}

/* The caller of code that has no frame yet, or none any more. */
static struct unwind_regs frameless_caller(const struct cpu *cpu)
{
    return (struct unwind_regs){.pc = plain_return_address(cpu->x[LR]), .sp = cpu->x[SP], .fp = cpu->x[FP]};
}

/* The caller of a frame whose record is at this address. */
static struct unwind_regs caller_at_record(const struct cpu *cpu, uintptr_t record)
{
    return (struct unwind_regs){.pc = plain_return_address(cpu_stack_word(cpu, record + sizeof record)),
                                .sp = record + RECORD_BYTES,
                                .fp = cpu_stack_word(cpu, record)};
}

/* The interpreter calls a Java method by a jump, with the address of a return entry in lr. Any other return
 * address in the interpreter is from a call to a helper. */
static bool is_return_entry(uintptr_t pc)
{
    return in_interpreter(pc) && !arch_follows_call(pc);
}

/* ---- Compiled code */

/* Whether the instruction at pc stores the record of a small frame, for which sp has just been moved. */
static bool stores_record(uintptr_t pc, uintptr_t frame_bytes)
{
    const uint32_t stp = 0xa9007bfd; /* stp x29, x30, [sp, #0] */
    const uint32_t sub = 0xd10003ff; /* sub sp, sp, #0 */
    return instruction_at(pc, 0) == (stp | (frame_bytes - RECORD_BYTES) / 8 << 15) &&
           instruction_at(pc, -1) == (sub | frame_bytes << 10);
}

/* A large frame, or a wrapper's, begins with its record. fp may be set, and the size loaded, before sp moves.
 */
static bool follows_push_of_record(uintptr_t pc)
{
    return instruction_at(pc, -1) == PUSH_RECORD || instruction_at(pc, -2) == PUSH_RECORD ||
           instruction_at(pc, -3) == PUSH_RECORD;
}

/* Finds the caller of compiled code or a native wrapper. Sets *is_built if the frame is complete at pc. A
 * prologue or an exit that lies ahead tells the caller. Otherwise the frame is built, but the code may have
 * pushed registers below it, as around a GC barrier; so it begins at the highest sp that lies ahead. */
static struct unwind_regs find_caller(struct cpu cpu, const struct blob *blob, bool *is_built)
{
    enum { MAX_STEPS = 48, STEPS_AFTER_SP_MOVED = 48, MAX_ALL_STEPS = 512 };
    uintptr_t first_sp = cpu.x[SP];
    uintptr_t frame_sp = first_sp;
    uintptr_t begin = blob_section(blob->address, &layout.blob.code);
    uintptr_t end = blob_section(blob->address, &layout.nmethod.stubs);
    *is_built = false;
    for (int i = 0, last = MAX_STEPS; i < last && i < MAX_ALL_STEPS; i++) {
        uintptr_t pc = cpu.pc;
        uintptr_t sp = cpu.x[SP];
        if (stores_record(pc, blob->frame_bytes) && cpu.x[LR]) {
            cpu.x[SP] += blob->frame_bytes;
            return frameless_caller(&cpu);
        }
        enum flow flow = cpu_step(&cpu);
        if (sp - cpu.x[SP] == blob->frame_bytes - RECORD_BYTES && sp != cpu.x[SP] &&
            follows_push_of_record(pc))
            return caller_at_record(&cpu, sp);
        bool is_removed = cpu.x[SP] - first_sp >= blob->frame_bytes && cpu.x[SP] > first_sp;
        bool has_left = flow != FLOW_LOST && (cpu.pc ? cpu.pc < begin || cpu.pc >= end : is_removed);
        if (cpu.x[LR] && (flow == FLOW_RETURN || (has_left && blob_at(cpu.pc).address != blob->address))) {
            *is_built = is_removed;
            return frameless_caller(&cpu);
        }
        if (has_left || flow != FLOW_NEXT)
            break;
        if (cpu.x[SP] != sp)
            last = i + STEPS_AFTER_SP_MOVED;
        if (cpu.x[SP] > frame_sp)
            frame_sp = cpu.x[SP];
    }
    *is_built = true;
    return caller_at_record(&cpu, frame_sp + blob->frame_bytes - RECORD_BYTES);
}

/* position is the last byte of the instruction that the frame stands at. */
static bool walk_compiled(struct walk *walk, const struct cpu *cpu, const struct blob *blob,
                          uintptr_t position)
{
    bool is_built;
    struct unwind_regs caller = find_caller(*cpu, blob, &is_built);
    uint32_t count = walk->stack->count;
    walk_add_compiled(walk, blob, is_built && blob->kind == BLOB_COMPILED ? FRAME_APPROX_PC : FRAME_NO_PC,
                      position);
    if (try_caller(walk, caller, blob, MATCH_POSSIBLE))
        return true;
    walk->stack->count = count;
    walk->stack->truncated = false;
    return false;
}

/* ---- The interpreter */

/* Whether fp has been set for a new frame, but its caller's sp and its last sp are not stored yet. */
static bool is_mid_fixed_frame(const struct cpu *cpu)
{
    enum { MAX_INSTRUCTIONS = 8 };
    for (int i = 0; i < MAX_INSTRUCTIONS; i++) {
        uint32_t code = instruction_at(cpu->pc, i);
        bool stores_zero_and_register = (code & 0xffc003ff) == 0xa90003ff; /* stp xzr, x, [sp, #n] */
        if (stores_zero_and_register &&
            cpu->x[SP] + effect_of(code, 0).transfer.offset == words_from(cpu->x[FP], AT_FP_LAST_SP))
            return true;
        if (branch_target(code, cpu->pc) || branches_by_register(code))
            return false;
    }
    return false;
}

/* Whether fp is the newest frame that is complete. At a method's entry and exit, fp is what the caller had
 * there, and a compiled caller may have left that of an older frame. */
static bool is_newest_frame_at_fp(struct walk *walk, const struct cpu *cpu)
{
    uintptr_t fp = cpu->x[FP];
    uintptr_t lr = plain_return_address(cpu->x[LR]);
    if (words_from(fp, layout.jdk->bcp_at_fp) < cpu->x[SP])
        return false;
    if (walk_word_at(walk, fp, AT_FP_LAST_SP))
        return is_return_entry(lr);
    return blob_at(lr).kind != BLOB_COMPILED || lr == walk_return_address(walk, fp, AT_FP_RETURN_PC);
}

/* Follows the entry or exit of an interpreted method to where lr and fp are the caller's. */
static enum flow run_between_frames(struct cpu *cpu)
{
    enum { MAX_STEPS = 256 };
    for (int i = 0; i < MAX_STEPS; i++) {
        uint32_t code = instruction_at(cpu->pc, 0);
        bool sets_new_fp = (code & 0xffc003ff) == 0x910003fd && bits(code, 10, 12); /* add x29, sp, #n */
        if (sets_new_fp)
            return FLOW_JUMP;
        uintptr_t sp = cpu->x[SP];
        enum flow flow = cpu_step(cpu);
        if (!cpu->x[SP] &&
            sender_sp(cpu) - sp < MAX_ARGUMENT_BYTES) { /* an entry makes room for the locals */
            cpu->x[SP] = sp;
            return FLOW_JUMP;
        }
        /* The entries of Math's methods return by a jump, through a register that outlives their call. */
        if (flow == FLOW_JUMP && !cpu->x[LR] && (is_return_entry(cpu->pc) || arch_follows_call(cpu->pc))) {
            cpu->x[LR] = cpu->pc;
            return FLOW_RETURN;
        }
        if (flow != FLOW_NEXT)
            return flow;
    }
    return FLOW_LOST;
}

/* Walks from the interpreted frame at fp, if that frame is making the current call. Had it called compiled
 * code, that code's record would lie between sp and the frame. */
static bool try_interpreted_caller(struct walk *walk, uintptr_t sp, uintptr_t fp)
{
    if (fp - sp > MAX_ARGUMENT_BYTES || !walk_word_at(walk, fp, AT_FP_LAST_SP))
        return false;
    for (uintptr_t record = sp; record < fp; record += RECORD_BYTES) {
        bool is_left_over = walk_word_at(walk, record, AT_FP_CALLER_SP) == sp; /* by an interpreted callee */
        if (walk_word(walk, record) == fp && !is_left_over &&
            is_return_entry(walk_return_address(walk, record, AT_FP_RETURN_PC)))
            return false;
    }
    return walk_to_root(walk, (struct unwind_regs){.pc = layout.code.interpreter_begin, .sp = sp, .fp = fp});
}

static bool walk_interpreted(struct walk *walk, const struct cpu *top)
{
    if (is_mid_fixed_frame(top)) {
        struct unwind_regs caller = caller_at_record(top, top->x[FP]);
        caller.sp = sender_sp(top);
        return try_caller(walk, caller, NULL, MATCH_POSSIBLE);
    }
    struct unwind_regs own = {.pc = top->pc, .sp = top->x[SP], .fp = top->x[FP], .bcp = top->x[BCP]};
    if (is_newest_frame_at_fp(walk, top) && walk_to_root(walk, own))
        return true;
    struct cpu cpu = *top;
    uintptr_t lr = plain_return_address(cpu.x[LR]);
    if (in_interpreter(lr) && !is_return_entry(lr))
        cpu.x[LR] = 0; /* it is left over from a call to a helper */
    enum flow flow = run_between_frames(&cpu);
    /* A GC barrier has a frame of its own for a moment, below that of the method. */
    own.fp = cpu.x[FP];
    if (own.fp != top->x[FP] && !walk_word_at(walk, own.fp, AT_FP_LAST_SP) && flow == FLOW_JUMP &&
        is_newest_frame_at_fp(walk, &cpu) && walk_to_root(walk, own))
        return true;
    struct unwind_regs caller = frameless_caller(&cpu);
    if (flow == FLOW_LOST || !caller.pc)
        return try_interpreted_caller(walk, top->x[SP], top->x[FP]);
    /* On entry, the caller's sp is in a register. On exit that register is stale, and lies below sp. */
    bool may_be_entry = flow == FLOW_JUMP && !in_interpreter(caller.pc);
    if (may_be_entry && sender_sp(top) - caller.sp < MAX_ARGUMENT_BYTES)
        caller.sp = sender_sp(top);
    return try_caller(walk, caller, NULL, MATCH_POSSIBLE);
}

/* ---- Stubs */

/* An adapter that leads to the interpreter moves sp, and leaves the caller's sp in a register. */
static bool walk_adapter(struct walk *walk, struct cpu cpu, const struct blob *adapter)
{
    enum flow flow = FLOW_NEXT;
    for (int i = 0; i < MAX_STUB_STEPS && flow == FLOW_NEXT; i++) {
        bool jumps = is_b(instruction_at(cpu.pc, 0));
        flow = cpu_step(&cpu);
        if (jumps && blob_at(cpu.pc).address != adapter->address)
            flow = FLOW_JUMP;
    }
    if (flow != FLOW_JUMP)
        return false;
    struct unwind_regs caller = frameless_caller(&cpu);
    bool enters_interpreter = !cpu.pc || in_interpreter(cpu.pc);
    if (enters_interpreter && blob_at(caller.pc).kind == BLOB_COMPILED)
        caller.sp = sender_sp(&cpu);
    return try_caller(walk, caller, NULL, MATCH_POSSIBLE);
}

static bool is_return_address(uintptr_t pc)
{
    struct blob blob = blob_at(pc);
    return blob.kind != BLOB_NONE &&
           (arch_follows_call(pc) || in_interpreter(pc) || blob_is_deopt_handler(&blob, pc));
}

static bool is_call_of(uintptr_t pc, const struct blob *stub)
{
    return blob_at(pc).kind != BLOB_NONE && blob_at(arch_call_target(pc)).address == stub->address;
}

/* The path that takes no branch is often that of an error, so we try the opposite one too. */
static enum flow run_stub(struct cpu *cpu)
{
    struct cpu other = *cpu;
    other.branches = UINT64_MAX;
    enum flow flow = cpu_run(cpu, MAX_STUB_STEPS);
    if (flow == FLOW_RETURN)
        return flow;
    enum flow other_flow = cpu_run(&other, MAX_STUB_STEPS);
    if (other_flow == FLOW_LOST)
        return flow;
    /* On JDK 8, a stub that unwinds takes sp from fp on one path, which is only for calls of method handles.
     */
    if (other_flow == FLOW_JUMP && flow == FLOW_JUMP && cpu->x[SP] <= other.x[SP])
        return flow;
    *cpu = other;
    return other_flow;
}

/* Moves cpu on to a stub's caller. Stubs are written by hand, and each lays out its frame in its own way.
 * Most end in a return. Those that dispatch, resolve or throw end in a jump, with the return address in lr. A
 * stub that is too long to follow has a record at fp, or has no frame. */
static bool leave_stub(struct cpu *cpu, const struct blob *stub)
{
    struct cpu end = *cpu;
    enum flow flow = run_stub(&end);
    struct unwind_regs caller = frameless_caller(&end);
    if (flow == FLOW_RETURN) {
        caller.pc = end.pc;
    } else if (end.x[FP] - end.x[SP] < MAX_STUB_BYTES &&
               is_call_of(caller_at_record(&end, end.x[FP]).pc, stub)) {
        caller = caller_at_record(&end, end.x[FP]);
    } else if (flow == FLOW_LOST && (end.x[SP] != cpu->x[SP] || !is_call_of(caller.pc, stub))) {
        return false;
    }
    if ((flow != FLOW_RETURN && !is_return_address(caller.pc)) || caller.sp < cpu->x[SP])
        return false;
    *cpu = (struct cpu){.pc = caller.pc, .x = {[FP] = caller.fp, [SP] = caller.sp}};
    return true;
}

/* A compiled method's own stubs run on its complete frame. They forward its calls, with the return address in
 * lr, or they are its handlers for exceptions and deoptimization. */
static bool walk_own_stub(struct walk *walk, struct cpu cpu, const struct blob *blob)
{
    uintptr_t lr = plain_return_address(cpu.x[LR]);
    if (lr < blob_section(blob->address, &layout.nmethod.stubs) && blob_at(lr).address == blob->address &&
        arch_follows_call(lr)) {
        cpu = (struct cpu){.pc = lr, .x = {[FP] = cpu.x[FP], [SP] = cpu.x[SP]}};
        return walk_compiled(walk, &cpu, blob, lr);
    }
    walk_add_compiled(walk, blob, FRAME_NO_PC, 0);
    return try_caller(walk, walk_caller(walk, cpu.x[SP] + blob->frame_bytes), blob, MATCH_POSSIBLE);
}

/* Native code and stubs can call each other, so we step out of them in turn. */
bool walk_interrupted(struct walk *walk, const void *ucontext)
{
    enum { MAX_NESTED_STUBS = 4 };
    struct cpu cpu = cpu_from_context(ucontext);
    bool at_call = false; /* pc is a return address */
    for (int i = 0; i < MAX_NESTED_STUBS; i++, at_call = true) {
        struct unwind_regs regs = {
            .pc = cpu.pc, .sp = cpu.x[SP], .fp = cpu.x[FP], .lr = plain_return_address(cpu.x[LR])};
        if (blob_at(cpu.pc).kind == BLOB_NONE) {
            if (!native_walk(walk, &regs, at_call))
                return false;
            cpu = cpu_from_regs(&regs);
            at_call = true;
        }
        struct blob blob = blob_at(cpu.pc);
        bool is_java_call = is_return_entry(cpu.pc) || cpu.pc == layout.code.call_stub_return ||
                            blob_is_deopt_handler(&blob, cpu.pc);
        if (at_call && is_java_call)
            return walk_to_root(walk, regs);
        if (in_interpreter(cpu.pc))
            return walk_interpreted(walk, &cpu);
        if (blob.kind == BLOB_COMPILED && cpu.pc >= blob_section(blob.address, &layout.nmethod.stubs))
            return walk_own_stub(walk, cpu, &blob);
        if (blob.kind == BLOB_COMPILED || blob.kind == BLOB_WRAPPER)
            return walk_compiled(walk, &cpu, &blob, at_call ? cpu.pc : cpu.pc + 1);
        if (blob_name_has(&blob, "adapters"))
            return walk_adapter(walk, cpu, &blob);
        /* A safepoint's stub is entered from any instruction, and lr then means nothing. The stubs that
         * deoptimize replace frames. */
        if (blob_name_has(&blob, "Safepoint") || blob_name_has(&blob, "Deopt") ||
            blob_name_has(&blob, "UncommonTrap") || !leave_stub(&cpu, &blob))
            return false;
    }
    return false;
}

/* HotSpot stores the anchor's sp before its fp or its pc, and leaves the pc of an earlier call in it. */
bool anchor_may_be_half_set(const void *ucontext)
{
    uintptr_t pc = arch_unwind_regs(ucontext).pc;
    return in_interpreter(pc) || blob_at(pc).frame_bytes > 0;
}
