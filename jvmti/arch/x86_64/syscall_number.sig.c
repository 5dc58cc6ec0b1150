#include "jvmti/arch/x86_64/syscall_number.h"

#include <stdatomic.h>
#include <string.h>

#include "jvmti/arch/arch.h"
#include "jvmti/arch/code_patch.h"
#include "jvmti/arch/safe_read.h"

enum { JUMP_OPCODE = 0xe9, JUMP_BYTES = 5, FETCH_BYTES = 16 };

/* syscall(2) up to pc. glibc has it in assembly language, so its bytes do not depend on the compiler. */
struct body {
    uint8_t moves[18];        /* mov %rdi,%rax; mov %rsi,%rdi; and so on */
    uint8_t load[JUMP_BYTES]; /* mov 8(%rsp),%r9, which the jump replaces */
    uint8_t call[2];
};

static const struct body ORIGINAL = {{0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0x48, 0x89, 0xd6, 0x48, 0x89, 0xca,
                                      0x4d, 0x89, 0xc2, 0x4d, 0x89, 0xc8},
                                     {0x4c, 0x8b, 0x4c, 0x24, 0x08},
                                     {0x0f, 0x05}};

/* The stub stores this in the red zone, which signal handlers leave alone. A call that began before the
 * change has no mark. */
struct kept_number {
    int32_t number;
    uint32_t mark;
};

enum { MARK = 0x3a11ca11 };

/* It changes no flag and no other register. A jump back to the syscall instruction follows. */
static const uint8_t STUB[] = {
    0x4c, 0x8b, 0x4c, 0x24, 0x08,                   /* mov 8(%rsp),%r9 */
    0x89, 0x44, 0x24, 0xf8,                         /* mov %eax,-8(%rsp) */
    0xc7, 0x44, 0x24, 0xfc, 0x11, 0xca, 0x11, 0x3a, /* movl $MARK,-4(%rsp) */
};

/* So that only one thread makes the change, and a refusal is not met again. */
static atomic_flag has_tried = ATOMIC_FLAG_INIT;

static bool read_body(uintptr_t pc, struct body *body)
{
    return safe_read(pc - sizeof *body, body, sizeof *body) &&
           memcmp(body->moves, ORIGINAL.moves, sizeof body->moves) == 0;
}

bool syscall_number_can_be_kept(uintptr_t pc)
{
    struct body body;
    return read_body(pc, &body) && memcmp(&body, &ORIGINAL, sizeof body) == 0;
}

int32_t syscall_number_read(uintptr_t pc, uintptr_t sp)
{
    struct body body;
    struct kept_number kept;
    if (!read_body(pc, &body) || body.load[0] != JUMP_OPCODE)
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
    uintptr_t site = pc - sizeof ORIGINAL.call - JUMP_BYTES;
    if (!syscall_number_can_be_kept(pc) || site % FETCH_BYTES + JUMP_BYTES > FETCH_BYTES)
        return;
    if (atomic_flag_test_and_set(&has_tried))
        return;
    uintptr_t stub = code_patch_map_stub(site, INT32_MAX);
    if (!stub)
        return;
    memcpy((void *)stub, STUB, sizeof STUB);
    encode_jump((uint8_t *)stub + sizeof STUB, stub + sizeof STUB, site + JUMP_BYTES);
    if (!code_patch_begin(site, stub))
        return;
    store_jump(site, stub);
    code_patch_end(site);
}

/* The system call itself stays where it was. */
uintptr_t arch_pc_before_patch(uintptr_t pc)
{
    return pc;
}
