/* Lets a JDK that was built for glibc run on musl: see scripts/musl-jdk.sh. It has what the JDK and zlib take
 * from glibc and libstdc++ and do not find in musl. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the libraries choose these names */
int __getpagesize(void)
{
    return getpagesize();
}

void *__rawmemchr(const void *bytes, int byte)
{
    const char *at = bytes;
    while (*at != (char)byte)
        at++;
    return (void *)at;
}

cpu_set_t *__sched_cpualloc(size_t cpus)
{
    return calloc(cpus / 64 + 1, 8);
}

void __sched_cpufree(cpu_set_t *set)
{
    free(set);
}

char *__strdup(const char *text)
{
    return strdup(text);
}

char *__strtok_r(char *text, const char *separators, char **rest)
{
    return strtok_r(text, separators, rest);
}

int __vsnprintf_chk(char *to, size_t size, int level, size_t room, const char *format, va_list arguments)
{
    (void)level, (void)room;
    return vsnprintf(to, size, format, arguments);
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vsnprintf_chk(to, size, level, room, format, arguments);
    va_end(arguments);
    return length;
}

void *dlvsym(void *library, const char *name, const char *version)
{
    (void)version;
    return dlsym(library, name);
}

int malloc_trim(size_t kept_bytes)
{
    (void)kept_bytes;
    return 0;
}

/* For tests/jvm/natives/. */
struct mallinfo2 mallinfo2(void)
{
    return (struct mallinfo2){0};
}

int pthread_sigqueue(pthread_t thread, int signal, const union sigval value)
{
    if (!pthread_equal(thread, pthread_self()))
        abort();
    siginfo_t info = {.si_signo = signal, .si_code = SI_QUEUE};
    info.si_value = value;
    return (int)syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, &info);
}

/* Only their addresses are used: std::nothrow, type information, and the handling of exceptions. */
const char _ZSt7nothrow;
const char _ZTVN10__cxxabiv117__class_type_infoE;
const char _ZTVN10__cxxabiv120__si_class_type_infoE;
const char _Unwind_Resume;
const char __gxx_personality_v0;

/* new, new[], delete and delete[] */
void *_Znwm(size_t bytes)
{
    return malloc(bytes);
}

void *_Znam(size_t bytes)
{
    return malloc(bytes);
}

void _ZdlPvm(void *block)
{
    free(block);
}

void _ZdaPv(void *block)
{
    free(block);
}

char *__cxa_demangle(const char *name, const char *buffer, const size_t *length, int *status)
{
    (void)name, (void)buffer, (void)length;
    *status = -2;
    return NULL;
}

/* The first byte of a guard says that its variable is initialised, and the second is a lock. */
int __cxa_guard_acquire(_Atomic char *guard)
{
    while (atomic_exchange(&guard[1], 1))
        sched_yield();
    if (!guard[0])
        return 1;
    guard[1] = 0;
    return 0;
}

void __cxa_guard_release(_Atomic char *guard)
{
    guard[0] = 1;
    guard[1] = 0;
}

/* HotSpot needs this only to detach a thread that has made an upcall, which no test on musl does. */
int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *library)
{
    (void)destructor, (void)object, (void)library;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
