#include "jvmti/arch/x86_64/syscall_number.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "jvmti/arch/arch.h"
#include "jvmti/arch/code_patch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/arch/x86_64/calls.h"
#include "jvmti/arch/x86_64/instruction.h"

enum { JUMP_OPCODE = 0xe9, JUMP_BYTES = 5, SYSCALL_BYTES = 2, FETCH_BYTES = 16 };

/* glibc's syscall(2) begins with these, in assembly language: mov %rdi,%rax; mov %rsi,%rdi; and so on. */
static const uint8_t GLIBC_MOVES[] = {0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0x48, 0x89, 0xd6,
                                      0x48, 0x89, 0xca, 0x4d, 0x89, 0xc2, 0x4d, 0x89, 0xc8};

/* mov n(%rsp),%r9 without its n. It loads the last argument, and is what the jump replaces. */
static const char LOAD[] = "\x4c\x8b\x4c\x24";

/* The stub stores this in the red zone, which signal handlers leave alone. A call that began before the
 * change has no mark. */
struct kept_number {
    int32_t number;
    uint32_t mark;
};

enum { MARK = 0x3a11ca11 };

/* It changes no flag and no register. The replaced load comes before it, and a jump back follows. */
static const uint8_t STUB[] = {
    0x89, 0x44, 0x24, 0xf8,                         /* mov %eax,-8(%rsp) */
    0xc7, 0x44, 0x24, 0xfc, 0x11, 0xca, 0x11, 0x3a, /* movl $MARK,-4(%rsp) */
};

/* So that only one thread makes the change, and a refusal is not met again. */
static atomic_flag has_tried = ATOMIC_FLAG_INIT;
static _Atomic uintptr_t patched_site; /* set before the jump is stored */

/* The start of syscall(2), or 0 if pc is not in that function. */
static uintptr_t find_entry(uintptr_t pc)
{
    enum { MAX_FUNCTION_BYTES = 192 };
    uint8_t moves[sizeof GLIBC_MOVES];
    uintptr_t entry = pc - SYSCALL_BYTES - JUMP_BYTES - sizeof moves;
    if (safe_read(entry, moves, sizeof moves) && memcmp(moves, GLIBC_MOVES, sizeof moves) == 0)
        return entry;
    return pc - (uintptr_t)syscall < MAX_FUNCTION_BYTES ? (uintptr_t)syscall : 0;
}

static bool may_write_red_zone(const struct instruction *instruction)
{
    struct operand to = instruction->stored_to;
    if (to.kind == OPERAND_NONE || instruction->sp_change)
        return false;
    return to.kind != OPERAND_MEMORY || to.reg != RSP || to.value < 0;
}

/* The address of the load, or of the jump that has replaced it, or 0. musl's function is compiled from C, so
 * we check what the stub relies on: the code runs straight to the system call and keeps nothing below sp, and
 * after the load neither rax nor sp changes. */
static uintptr_t find_site(uintptr_t pc)
{
    uintptr_t site = 0;
    uintptr_t at = find_entry(pc);
    while (at && at < pc - SYSCALL_BYTES) {
        struct instruction instruction = instruction_at(at);
        if (code_is(at, LOAD) || (at == patched_site && instruction.length == JUMP_BYTES))
            site = at;
        else if (instruction.flow != FLOW_NEXT || may_write_red_zone(&instruction))
            return 0;
        else if (instruction.sp_change || instruction.written & (1U << RAX | 1U << RSP))
            site = 0;
        at += instruction.length;
    }
    return at == pc - SYSCALL_BYTES && code_is(at, "\x0f\x05") ? site : 0;
}

bool syscall_number_can_be_kept(uintptr_t pc)
{
    uintptr_t site = find_site(pc);
    return site && code_is(site, LOAD);
}

int32_t syscall_number_read(uintptr_t pc, uintptr_t sp)
{
    struct kept_number kept;
    uintptr_t site = find_site(pc);
    if (!site || safe_read_u8(site) != JUMP_OPCODE)
        return -1;
    if (!safe_read(sp - sizeof kept, &kept, sizeof kept) || kept.mark != MARK)
        return -1;
    return kept.number;
}

static void encode_jump(uint8_t *out, uintptr_t from, uintptr_t to)
{
    int32_t distance = (int32_t)(to - (from + JUMP_BYTES));
    out[0] = JUMP_OPCODE;
    memcpy(out + 1, &distance, sizeof distance);
}

/* Other threads run this code meanwhile. One store replaces one instruction with one of the same length,
 * inside the 16 bytes that the processor fetches together, so each thread runs either the old or the new. */
static void store_jump(uintptr_t site, uintptr_t to)
{
    uint8_t bytes[sizeof(uint64_t)];
    uint64_t word;
    uintptr_t start = site % FETCH_BYTES > sizeof word ? site - site % sizeof word : site;
    memcpy(bytes, (const void *)start, sizeof bytes);
    encode_jump(bytes + (site - start), site, to);
    memcpy(&word, bytes, sizeof word);
    __asm__ volatile("movq %0, (%1)" : : "r"(word), "r"(start) : "memory");
}

void syscall_number_keep(uintptr_t pc)
{
    uintptr_t site = find_site(pc);
    if (!site || !code_is(site, LOAD) || site % FETCH_BYTES + JUMP_BYTES > FETCH_BYTES)
        return;
    if (atomic_flag_test_and_set(&has_tried))
        return;
    uintptr_t stub = code_patch_map_stub(site, INT32_MAX);
    if (!stub)
        return;
    uintptr_t jump_back = stub + JUMP_BYTES + sizeof STUB;
    memcpy((void *)stub, (const void *)site, JUMP_BYTES);
    memcpy((void *)(stub + JUMP_BYTES), STUB, sizeof STUB);
    encode_jump((uint8_t *)jump_back, jump_back, site + JUMP_BYTES);
    if (!code_patch_begin(site, stub))
        return;
    patched_site = site;
    store_jump(site, stub);
    code_patch_end(site);
}

/* The system call itself stays where it was. */
uintptr_t arch_pc_before_patch(uintptr_t pc)
{
    return pc;
}
