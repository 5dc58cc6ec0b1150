#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"

/* Held across a write, so that the descriptor is not closed, and its number reused, under a writer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;

bool log_open(const char *path, struct error *err)
{
    int file = -1;
    if (path) {
        /* O_NONBLOCK: a FIFO without a reader is refused, and a full one loses messages; neither waits. */
        file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
        if (file < 0 && errno == ENXIO)
            return fail(err, "cannot open log=%.800s: nothing is reading from it", path);
        if (file < 0)
            return fail_errno(err, "cannot open log=%s", path);
    }
    pthread_mutex_lock(&lock);
    int earlier = log_file;
    log_file = file;
    pthread_mutex_unlock(&lock);
    if (earlier >= 0)
        close(earlier);
    return true;
}

static void write_line(char *message)
{
    static char prefix[] = "wallprof: ";
    static char newline[] = "\n";
    const struct iovec parts[] = {{prefix, sizeof prefix - 1}, {message, strlen(message)}, {newline, 1}};
    pthread_mutex_lock(&lock);
    /* Any other failure has nowhere to be reported. */
    while (writev(log_file >= 0 ? log_file : STDERR_FILENO, parts, 3) < 0 && errno == EINTR)
        continue;
    pthread_mutex_unlock(&lock);
}

void log_message(const char *format, ...)
{
    int saved_errno = errno;
    char start[512]; /* "out of memory" must be loggable */
    va_list args;
    va_start(args, format);
    int length = vsnprintf(start, sizeof start, format, args);
    va_end(args);

    char *whole = length >= (int)sizeof start ? malloc((size_t)length + 1) : NULL;
    if (whole) {
        va_start(args, format);
        vsnprintf(whole, (size_t)length + 1, format, args);
        va_end(args);
    }
    if (length >= 0)
        write_line(text_printable_lines(whole ? whole : start));
    free(whole);
    errno = saved_errno;
}
