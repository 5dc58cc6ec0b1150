/* Other threads run the code while it changes. Arm allows that only if one store replaces one of a few
 * instructions, among them b, bl and svc, with another of them ("Concurrent modification and execution of
 * instructions" in the Architecture Reference Manual). */
#include "jvmti/arch/aarch64/kept_argument.h"

#include <stdatomic.h>
#include <string.h>

#include "jvmti/arch/aarch64/instruction.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/code_patch.h"

enum { KEPT = 9, MARK = 10 }; /* registers that any call may overwrite */

#define MOVE(to, from) (0xaa0003e0U | (from) << 16 | (to))

/* Each function up to pc. Both are written in assembly language, so they do not depend on the compiler. */
static const uint32_t SYSCALL[] = {MOVE(0, 1), MOVE(1, 2), MOVE(2, 3), MOVE(3, 4),
                                   MOVE(4, 5), MOVE(5, 6), MOVE(6, 7), SVC_0};
static const uint32_t CANCELLABLE[] = {MOVE(8, 1), MOVE(0, 2), MOVE(1, 3), MOVE(2, 4),
                                       MOVE(3, 5), MOVE(4, 6), MOVE(5, 7), SVC_0};

/* Held for a whole change. Two sites can share a page, and the end of one change would make that page
 * read-only before the store of the other. A handler cannot wait, so a thread that finds it set does nothing.
 */
static atomic_flag is_patching = ATOMIC_FLAG_INIT;

/* syscall(2), and each call of the routine, of which libc has one or two. Guarded by is_patching. */
enum { MAX_SITES = 8 };
static uintptr_t tried_sites[MAX_SITES];

/* Release and acquire, so that a thread which has run the stub of syscall(2) sees both. */
static _Atomic uintptr_t syscall_site, syscall_stub;

static bool code_ends_with(uintptr_t pc, const uint32_t code[8])
{
    uint32_t found[8];
    return safe_read(pc - sizeof found, found, sizeof found) && memcmp(found, code, sizeof found) == 0;
}

static uint32_t branch(uint32_t opcode, uintptr_t from, uintptr_t to)
{
    return opcode | bits((uint32_t)((to - from) / INSTRUCTION_BYTES), 0, 26);
}

/* Makes a stub of two instructions and a jump to next, or gives 0. site is then writable. */
static uintptr_t make_stub(uintptr_t site, uint32_t first, uint32_t second, uintptr_t next)
{
    const uintptr_t reach = 120 << 20; /* less than a branch's, since next may lie a little further off */
    uint32_t *stub = (uint32_t *)code_patch_map_stub(site, reach);
    if (!stub)
        return 0;
    stub[0] = first;
    stub[1] = second;
    stub[2] = branch(OPCODE_B, (uintptr_t)&stub[2], next);
    __builtin___clear_cache((char *)stub, (char *)&stub[3]);
    return code_patch_begin(site, (uintptr_t)stub) ? (uintptr_t)stub : 0;
}

static void store_branch(uint32_t opcode, uintptr_t site, uintptr_t stub)
{
    atomic_store((_Atomic uint32_t *)site, branch(opcode, site, stub));
    __builtin___clear_cache((char *)site, (char *)site + INSTRUCTION_BYTES);
    code_patch_end(site);
}

/* True only once for each site, so that a refusal of the system is not met again. */
static bool is_first_try(uintptr_t site)
{
    for (int i = 0; i < MAX_SITES && tried_sites[i] != site; i++) {
        if (!tried_sites[i]) {
            tried_sites[i] = site;
            return true;
        }
    }
    return false;
}

/* The system call moves into the stub. Only one copy of syscall(2) is changed, since one stub is recorded. */
static void patch_syscall(uintptr_t pc)
{
    uintptr_t site = pc - INSTRUCTION_BYTES;
    if (syscall_stub || !is_first_try(site))
        return;
    uintptr_t stub = make_stub(site, MOVE(KEPT, 0), SVC_0, pc);
    if (!stub)
        return;
    syscall_site = site;
    syscall_stub = stub;
    store_branch(OPCODE_B, site, stub);
}

/* Before its moves the routine loads and tests a flag, and before that it may have a bti. */
uintptr_t kept_argument_cancellable_entry(uintptr_t pc)
{
    if (!code_ends_with(pc, CANCELLABLE))
        return 0;
    uintptr_t load = pc - sizeof CANCELLABLE - 2 * (uintptr_t)INSTRUCTION_BYTES;
    const uint32_t bti_c = 0xd503245f;
    return instruction_at(load, -1) == bti_c ? load - INSTRUCTION_BYTES : load;
}

/* pthread_cancel goes by whether pc is inside the routine, so the stub comes before the routine, and it is
 * the call that changes. A call that began before the change has no mark. */
static void patch_caller(uintptr_t entry, uintptr_t lr)
{
    uintptr_t site = lr - INSTRUCTION_BYTES;
    uint32_t code = lr ? instruction_at(site, 0) : 0;
    if (!is_bl(code) || branch_target(code, site) != entry || !is_first_try(site))
        return;
    uintptr_t stub = make_stub(site, MOVE(KEPT, 2), MOVE(MARK, LR), entry);
    if (stub)
        store_branch(OPCODE_BL, site, stub);
}

void kept_argument_prepare(uintptr_t pc, uintptr_t lr)
{
    if (atomic_flag_test_and_set(&is_patching))
        return;
    if (code_ends_with(pc, SYSCALL))
        patch_syscall(pc);
    else if (code_ends_with(pc, CANCELLABLE))
        patch_caller(kept_argument_cancellable_entry(pc), lr);
    atomic_flag_clear(&is_patching);
}

uintptr_t kept_argument_beyond_stub(uintptr_t target)
{
    if (instruction_at(target, 0) != MOVE(KEPT, 2) || instruction_at(target, 1) != MOVE(MARK, LR) ||
        !is_b(instruction_at(target, 2)))
        return target;
    return branch_target(instruction_at(target, 2), target + 2 * (uintptr_t)INSTRUCTION_BYTES);
}

static bool is_in_syscall_stub(uintptr_t pc)
{
    uintptr_t stub = syscall_stub;
    return stub && pc - stub < 3 * (uintptr_t)INSTRUCTION_BYTES;
}

bool kept_argument_read(const mcontext_t *context, uintptr_t *argument)
{
    *argument = context->regs[KEPT];
    if (is_in_syscall_stub(context->pc))
        return true;
    if (!code_ends_with(context->pc, CANCELLABLE) || context->regs[MARK] != context->regs[LR])
        return false;
    uintptr_t site = context->regs[LR] - INSTRUCTION_BYTES;
    uintptr_t target = branch_target(instruction_at(site, 0), site);
    return kept_argument_beyond_stub(target) != target;
}

uintptr_t arch_pc_before_patch(uintptr_t pc)
{
    return is_in_syscall_stub(pc) ? syscall_site : pc;
}
