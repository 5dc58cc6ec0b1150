#include "jvmti/arch/x86_64/calls.h"

#include "jvmti/arch/arch.h"

uintptr_t arch_call_target(uintptr_t pc)
{
    if (code_is(pc - 3, "\x41\xff\xd2") && code_is(pc - 13, "\x49\xba")) /* mov r10, imm64; call r10 */
        return safe_read_word(pc - 11);
    if (code_is(pc - 5, "\xe8")) /* call rel32 */
        return pc + (uintptr_t)(intptr_t)(int32_t)safe_read_u32(pc - 4);
    if (code_is(pc - 2, "\xff") && (safe_read_u8(pc - 1) & 0xf8) == 0xd0) /* call reg */
        return CALL_BY_REGISTER;
    return NO_CALL;
}

bool arch_follows_call(uintptr_t pc)
{
    for (uintptr_t length = 2; length <= 7; length++) /* an indirect call is FF /2 */
        if (code_is(pc - length, "\xff") && (safe_read_u8(pc - length + 1) & 0x38) == 0x10)
            return true;
    return code_is(pc - 5, "\xe8");
}

/* Reads the operand [rip+n] of the instruction that ends at next_pc. */
static uintptr_t rip_relative_word(uintptr_t next_pc)
{
    return safe_read_word(next_pc + (uintptr_t)(intptr_t)(int32_t)safe_read_u32(next_pc - 4));
}

uintptr_t arch_native_callee(uintptr_t pc)
{
    if (code_is(pc - 6, "\xff\x15")) /* call [rip+n] */
        return rip_relative_word(pc);
    uintptr_t target = arch_call_target(pc);
    if (target == NO_CALL || target == CALL_BY_REGISTER)
        return 0;
    uintptr_t jump = target + (code_is(target, "\xf3\x0f\x1e\xfa") ? 4 : 0); /* endbr64 */
    jump += code_is(jump, "\xf2");                                           /* bnd */
    return code_is(jump, "\xff\x25") ? rip_relative_word(jump + 6) : target; /* the PLT's jmp [rip+n] */
}

uintptr_t arch_reserved_stack_bytes(uintptr_t function, uintptr_t pc)
{
    enum { PROLOGUE_BYTES = 48 };
    for (uintptr_t at = function; at < function + PROLOGUE_BYTES && at < pc; at++) {
        if (code_is(at, "\x48\x83\xec")) /* sub rsp, n */
            return safe_read_u8(at + 3);
        if (code_is(at, "\x48\x81\xec"))
            return safe_read_u32(at + 3);
    }
    return 0;
}

/* There is no link register. */
uintptr_t arch_recover_link_register(uintptr_t leaf, uintptr_t sp)
{
    (void)leaf, (void)sp;
    return 0;
}
