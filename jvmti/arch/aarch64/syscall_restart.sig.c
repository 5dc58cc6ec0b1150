/* Restarts a system call that the sampling signal has made fail with EINTR.
 *
 * The kernel keeps a call's number in x8 and most arguments in their registers, but it overwrites the first
 * argument, in x0, with the result. So we trace that argument backwards through the instructions that must
 * have run before the call, until we reach a constant, or a register or stack slot that still holds it:
 *
 *     mov x0, x21      the argument is still in x21
 *     mov x8, #22
 *     svc #0
 *
 * We give up at an instruction whose result is unknown, and where two paths join. kept_argument.h covers the
 * functions of glibc that keep no copy. */
#include <errno.h>
#include <string.h>

#include "jvmti/arch/aarch64/effect.h"
#include "jvmti/arch/aarch64/kept_argument.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/restartable.h"
#include "jvmti/jvm.h"

enum {
    NUMBER_REGISTER = 8,
    MAX_PATH = 24,           /* instructions */
    SCAN_INSTRUCTIONS = 512, /* on each side of the call, in which jumps into the path are looked for */
};

/* The instructions before a system call, last first. */
struct path {
    const mcontext_t *context;
    int length;
    struct effect effects[MAX_PATH];
};

/* How many of the instructions before the one at call are run by every thread that gets there. */
static int straight_length(uintptr_t call)
{
    int length = 0;
    for (; length < MAX_PATH; length++) {
        uint32_t code = instruction_at(call, -1 - length);
        bool is_indirect = branches_by_register(code);
        if (code >> 16 == 0 || is_b(code) || is_bl(code) || is_indirect || code == SVC_0)
            break;
    }
    for (int i = -SCAN_INSTRUCTIONS; i < SCAN_INSTRUCTIONS; i++) {
        uintptr_t pc = call + (uintptr_t)(i * (intptr_t)INSTRUCTION_BYTES);
        uintptr_t distance = (call - branch_target(instruction_at(pc, 0), pc)) / INSTRUCTION_BYTES;
        if (distance < (uintptr_t)length)
            length = (int)distance;
    }
    return length;
}

static bool writes(const struct effect *effect, unsigned reg)
{
    const struct transfer *transfer = &effect->transfer;
    if (effect->kind != EFFECT_TRANSFER)
        return effect->kind != EFFECT_NONE && effect->target == reg;
    if (transfer->base == reg && (transfer->base_change || transfer->stride_register != NO_REGISTER))
        return true;
    for (unsigned i = 0; transfer->is_load && i < transfer->count; i++)
        if (transfer->registers[i] == reg && reg != ZR)
            return true;
    return false;
}

/* Whether a register still has the value that it had before the last count instructions. */
static bool is_unchanged(const struct path *path, unsigned reg, int count)
{
    for (int i = 0; i < count; i++)
        if (writes(&path->effects[i], reg))
            return false;
    return reg != 0;
}

static uintptr_t register_value(const struct path *path, unsigned reg)
{
    return reg == SP ? path->context->sp : path->context->regs[reg];
}

/* The value that an instruction has loaded into reg, if its stack slot still holds it. */
static bool loaded_value(const struct path *path, int index, unsigned reg, uintptr_t *value)
{
    const struct transfer *load = &path->effects[index].transfer;
    if (!load->has_offset || (load->base != SP && load->base != FP) || load->bytes < sizeof(int32_t) ||
        !is_unchanged(path, load->base, index + 1))
        return false;
    uintptr_t address =
        register_value(path, load->base) + load->offset + (load->registers[0] == reg ? 0 : load->bytes);
    for (int i = 0; i < index; i++) {
        const struct transfer *store = &path->effects[i].transfer;
        if (path->effects[i].kind != EFFECT_TRANSFER || store->is_load)
            continue;
        if (store->base != load->base || !store->has_offset || store->count == 0)
            return false;
        uintptr_t begin = register_value(path, store->base) + store->offset;
        if (begin < address + load->bytes && address < begin + (uintptr_t)store->count * store->bytes)
            return false;
    }
    *value = 0;
    if (!safe_read(address, value, load->bytes))
        return false;
    if (load->is_signed)
        *value = (uintptr_t)(int32_t)*value;
    return true;
}

/* The value that reg had before the last count instructions. */
/* NOLINTNEXTLINE(misc-no-recursion): count grows with each call, up to MAX_PATH */
static bool value_before(const struct path *path, unsigned reg, int count, uintptr_t *value)
{
    if (is_unchanged(path, reg, count)) {
        *value = register_value(path, reg);
        return true;
    }
    for (int i = count; i < path->length; i++) {
        const struct effect *effect = &path->effects[i];
        bool is_copy = effect->kind == EFFECT_COMPUTE && effect->source == reg &&
                       effect->subtrahend == NO_REGISTER && effect->mask == UINT64_MAX && !effect->addend;
        if (is_copy && is_unchanged(path, effect->target, i)) {
            *value = register_value(path, effect->target);
            return true;
        }
        if (!writes(effect, reg))
            continue;
        if (effect->kind == EFFECT_TRANSFER)
            return effect->transfer.base != reg && loaded_value(path, i, reg, value);
        if (effect->kind != EFFECT_COMPUTE || effect->subtrahend != NO_REGISTER)
            return false;
        uintptr_t source = 0;
        if (effect->source != NO_REGISTER && !value_before(path, effect->source, i + 1, &source))
            return false;
        *value = effect_result(effect, source);
        return true;
    }
    return false;
}

static bool trace_first_argument(const mcontext_t *context, uintptr_t *argument)
{
    uintptr_t call = context->pc - INSTRUCTION_BYTES;
    struct path path = {.context = context, .length = straight_length(call)};
    for (int i = 0; i < path.length; i++) {
        uintptr_t pc = call - (uintptr_t)(i + 1) * INSTRUCTION_BYTES;
        path.effects[i] = effect_of(instruction_at(pc, 0), pc);
    }
    return value_before(&path, 0, 0, argument);
}

void arch_prepare_restart(uintptr_t pc, uintptr_t sp)
{
    uintptr_t entry = kept_argument_cancellable_entry(pc);
    kept_argument_prepare(pc, entry ? arch_recover_link_register(entry, sp) : 0);
}

bool jvm_restart_system_call(void *ucontext, int own_signal)
{
    mcontext_t *context = &((ucontext_t *)ucontext)->uc_mcontext;
    if (context->regs[0] != (uintptr_t)-EINTR || instruction_at(context->pc, -1) != SVC_0)
        return false;
    struct system_call call = {.number = (int32_t)context->regs[NUMBER_REGISTER]};
    if (!is_restartable(call.number))
        return false;
    memcpy(call.arguments, context->regs, sizeof call.arguments);
    if (!kept_argument_read(context, &call.arguments[0]) &&
        !trace_first_argument(context, &call.arguments[0])) {
        kept_argument_prepare(context->pc, context->regs[LR]); /* too late for this call */
        return false;
    }
    if (other_signal_may_have_interrupted(ucontext, &call, own_signal))
        return false;
    context->regs[0] = call.arguments[0];
    context->pc -= INSTRUCTION_BYTES;
    return true;
}
