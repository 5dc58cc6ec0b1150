/* Functions that glibc's headers make our code and the static libraries call, and that musl lacks. They are
 * linked in as hidden symbols, so that one agent loads under either libc, and the released command can be
 * linked with musl. Those of _FORTIFY_SOURCE check the sizes, and then call the plain function.
 *
 * tests/musl/run.sh fails if the agent needs a function that is missing here. */
#undef _FORTIFY_SOURCE
#define __NO_STRING_INLINES /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc chooses these names */
#pragma GCC visibility push(hidden)

/* The compiler has its own declarations of some of these names, which are not hidden. */
void *checked_memcpy(void *to, const void *from, size_t bytes, size_t room) __asm__("__memcpy_chk");
void *checked_memmove(void *to, const void *from, size_t bytes, size_t room) __asm__("__memmove_chk");
void *checked_memset(void *to, int byte, size_t bytes, size_t room) __asm__("__memset_chk");
char *checked_stpcpy(char *to, const char *from, size_t room) __asm__("__stpcpy_chk");
char *checked_strcpy(char *to, const char *from, size_t room) __asm__("__strcpy_chk");
int checked_vsnprintf(char *to, size_t size, int level, size_t room, const char *format,
                      va_list arguments) __asm__("__vsnprintf_chk");
int checked_snprintf(char *to, size_t size, int level, size_t room, const char *format,
                     ...) __asm__("__snprintf_chk");
int checked_fprintf(FILE *file, int level, const char *format, ...) __asm__("__fprintf_chk");
int checked_printf(int level, const char *format, ...) __asm__("__printf_chk");

static void require(int condition)
{
    if (!condition)
        abort();
}

void *checked_memcpy(void *to, const void *from, size_t bytes, size_t room)
{
    require(bytes <= room);
    return memcpy(to, from, bytes);
}

void *checked_memmove(void *to, const void *from, size_t bytes, size_t room)
{
    require(bytes <= room);
    return memmove(to, from, bytes);
}

void *checked_memset(void *to, int byte, size_t bytes, size_t room)
{
    require(bytes <= room);
    return memset(to, byte, bytes);
}

char *checked_stpcpy(char *to, const char *from, size_t room)
{
    size_t length = strlen(from);
    return (char *)checked_memcpy(to, from, length + 1, room) + length;
}

char *checked_strcpy(char *to, const char *from, size_t room)
{
    return checked_memcpy(to, from, strlen(from) + 1, room);
}

int checked_vsnprintf(char *to, size_t size, int level, size_t room, const char *format, va_list arguments)
{
    (void)level;
    require(size <= room);
    return vsnprintf(to, size, format, arguments);
}

int checked_snprintf(char *to, size_t size, int level, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = checked_vsnprintf(to, size, level, room, format, arguments);
    va_end(arguments);
    return length;
}

int checked_fprintf(FILE *file, int level, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}

int checked_printf(int level, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stdout, format, arguments);
    va_end(arguments);
    return length;
}

int __dprintf_chk(int file, int level, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vdprintf(file, format, arguments);
    va_end(arguments);
    return length;
}

int __vasprintf_chk(char **text, int level, const char *format, va_list arguments)
{
    (void)level;
    return vasprintf(text, format, arguments);
}

int __asprintf_chk(char **text, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vasprintf_chk(text, level, format, arguments);
    va_end(arguments);
    return length;
}

/* For a call with no mode, whose flags are not known when it is compiled. */
int __openat_2(int folder, const char *path, int flags)
{
    require(!(flags & O_CREAT));
    return openat(folder, path, flags);
}

int __open_2(const char *path, int flags)
{
    return __openat_2(AT_FDCWD, path, flags);
}

/* The index of a descriptor's word in an fd_set. */
long __fdelt_chk(long file)
{
    require(file >= 0 && file < FD_SETSIZE);
    return file / NFDBITS;
}

char *__strdup(const char *text)
{
    return strdup(text);
}

char *__strndup(const char *text, size_t max_bytes)
{
    return strndup(text, max_bytes);
}

int __finite(double number)
{
    return __builtin_isfinite(number);
}

/* From musl 1.2.4 on, only the loader knows this name. */
off_t seek_64(int file, off_t offset, int whence) __asm__("lseek64");
off_t seek_64(int file, off_t offset, int whence)
{
    return lseek(file, offset, whence);
}

#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
