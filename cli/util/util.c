#include "cli/util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

/* Messages about a value are shared with the agent, and begin in its syntax, as in "interval=5 needs a unit".
 * We print that as the flag, "--interval 5 needs a unit". */
static void log_about_flag(const char *kind, const char *message)
{
    int length = (int)strspn(message, "abcdefghijklmnopqrstuvwxyz");
    if (length == 0 || message[length] != '=') {
        log_message("%s: %s", kind, message);
        return;
    }
    char *name = text_new("%.*s", length, message);
    const char *value = message + length + 1;
    if (strcmp(name, "file") == 0)
        log_message("%s: -o %s", kind, value);
    else
        log_message("%s: --%s %s", kind, name, value);
    free(name);
}

int report_error(int status, const struct error *err)
{
    log_about_flag("error", err->message);
    return status;
}

void report_warning(const struct error *warning)
{
    log_about_flag("warning", warning->message);
}

void *xcheck(void *memory)
{
    if (memory)
        return memory;
    log_message("error: out of memory");
    exit(STATUS_FAILED);
}

char *text_new(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return xcheck(length < 0 ? NULL : text);
}

char *text_for_terminal(const char *text)
{
    return text_printable(xcheck(text_from_java(text, strlen(text))));
}

bool is_number(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

char *read_and_close(int file, size_t *length)
{
    if (file < 0)
        return NULL;
    const size_t limit_bytes = 64 << 20;
    size_t capacity = 4096;
    char *text = xcheck(malloc(capacity));
    size_t used = 0;
    ssize_t count;
    while ((count = read(file, text + used, capacity - used)) > 0) {
        used += (size_t)count;
        if (used < capacity)
            continue;
        if (capacity >= limit_bytes)
            break;
        capacity *= 2;
        text = xcheck(realloc(text, capacity));
    }
    close_file(&file);
    if (count != 0) {
        free(text);
        return NULL;
    }
    text[used] = '\0';
    if (length)
        *length = used;
    return text;
}

bool read_random(void *bytes, size_t length)
{
    int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t count = read(file, bytes, length);
    close_file(&file);
    return count == (ssize_t)length;
}

void close_file(int *file)
{
    int saved_errno = errno;
    if (*file >= 0)
        close(*file);
    *file = -1;
    errno = saved_errno;
}
