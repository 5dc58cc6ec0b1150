#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return false;
}

bool fail_errno(struct error *err, const char *format, ...)
{
    enum { REASON_BYTES = 128 };
    /* For a known number, each libc gives a constant. Their strerror_r differ in what they return. */
    const char *reason = strerror(errno);
    char what[sizeof err->message - REASON_BYTES]; /* a long path must not push the reason out */
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    return fail(err, "%s: %s", what, reason);
}
