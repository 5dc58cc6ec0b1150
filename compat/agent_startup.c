/* What the agent needs from libc as it is loaded, where glibc and musl differ. */
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

typedef void fork_handler(void);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): libc and the linker choose these */
extern void *__dso_handle;
int __register_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child, void *library)
    __attribute__((weak));

/* glibc exports only __register_atfork, and musl only pthread_atfork. */
int __wrap_pthread_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child)
{
    if (__register_atfork)
        return __register_atfork(prepare, parent, child, __dso_handle);
    int (*of_musl)(fork_handler *, fork_handler *, fork_handler *) = NULL;
    *(void **)&of_musl = dlsym(RTLD_DEFAULT, "pthread_atfork");
    return of_musl ? of_musl(prepare, parent, child) : ENOSYS;
}

#ifdef __aarch64__
/* The stack protector's value. glibc has it in its loader, and a library that needs that file does not load
 * under musl. So the agent has its own, from the random bytes that the kernel gives each process. */
__attribute__((visibility("hidden"))) uintptr_t __stack_chk_guard;

__attribute__((constructor(101), no_stack_protector)) static void choose_stack_guard(void)
{
    const void *random = (const void *)getauxval(AT_RANDOM);
    if (random)
        memcpy(&__stack_chk_guard, random, sizeof __stack_chk_guard);
    __stack_chk_guard &= ~(uintptr_t)0xff; /* a NUL ends an overflowing string */
}

/* libgcc asks by this name whether the processor has the newer atomic instructions. */
unsigned long __getauxval(unsigned long type)
{
    return getauxval(type);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
