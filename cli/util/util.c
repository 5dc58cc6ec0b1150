#include "cli/util/util.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

int report_error(int status, const struct error *err)
{
    log_message("error: %s", err->message);
    return status;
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

const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *read_and_close(int file, size_t *length)
{
    const size_t limit_bytes = 64 << 20;
    char *text = NULL;
    size_t used = 0;
    size_t room = 0;
    ssize_t count = 0;
    do {
        used += (size_t)count;
        if (used == room) {
            room = room ? 2 * room : 4096;
            text = xcheck(realloc(text, room));
        }
    } while ((count = file >= 0 && room <= limit_bytes ? read(file, text + used, room - used) : -1) > 0);
    close_file(&file);
    if (count < 0) {
        free(text);
        return NULL;
    }
    text[used] = '\0';
    if (length)
        *length = used;
    return text;
}

void close_file(int *file)
{
    int saved_errno = errno;
    if (*file >= 0)
        close(*file);
    *file = -1;
    errno = saved_errno;
}
