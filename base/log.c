#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message_file.h"
#include "base/text.h"

#define STDERR_WAIT_NS (300 * NS_PER_MS)

/* Held across a write, so that the descriptor is not closed, and its number reused, under a writer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;
static bool is_on_trial;
static int file_before_trial;
static bool always_waits;

/* Returns the earlier descriptor, or -1 for stderr. */
static int switch_to(int file)
{
    pthread_mutex_lock(&lock);
    int earlier = log_file;
    log_file = file;
    pthread_mutex_unlock(&lock);
    return earlier;
}

static bool open_file(const char *path, int *file, struct error *err)
{
    /* With O_NONBLOCK we never wait: a FIFO without a reader is refused, and a full FIFO loses messages. */
    *file = path ? message_file_open("log=", path, O_APPEND | O_NONBLOCK, err) : -1;
    return !path || *file >= 0;
}

bool log_open(const char *path, struct error *err)
{
    int file;
    if (!open_file(path, &file, err))
        return false;
    int earlier = switch_to(file);
    if (earlier >= 0)
        close(earlier);
    return true;
}

bool log_begin_trial(const char *path, struct error *err)
{
    int file;
    if (!open_file(path, &file, err))
        return false;
    file_before_trial = switch_to(file);
    is_on_trial = true;
    return true;
}

void log_end_trial(bool keeps_new_log)
{
    if (!is_on_trial)
        return;
    is_on_trial = false;
    int unused = keeps_new_log ? file_before_trial : switch_to(file_before_trial);
    if (unused >= 0)
        close(unused);
}

void log_always_wait(void)
{
    always_waits = true;
}

/* We cannot set O_NONBLOCK on stderr, since that would hold for the application's writes too. */
static bool stderr_has_room(void)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    int64_t deadline_ns = monotonic_ns() + STDERR_WAIT_NS;
    for (int64_t left_ns = STDERR_WAIT_NS; left_ns > 0; left_ns = deadline_ns - monotonic_ns()) {
        int ready = poll(&output, 1, (int)(left_ns / NS_PER_MS));
        if (ready >= 0 || errno != EINTR)
            return ready != 0;
    }
    return false;
}

static void write_line(char *message)
{
    static char prefix[] = "wallprof: ";
    static char newline[] = "\n";
    const struct iovec parts[] = {{prefix, sizeof prefix - 1}, {message, strlen(message)}, {newline, 1}};
    pthread_mutex_lock(&lock);
    bool may_write = log_file >= 0 || always_waits || stderr_has_room();
    /* Any other failure has nowhere to be reported. */
    while (may_write && writev(log_file >= 0 ? log_file : STDERR_FILENO, parts, 3) < 0 && errno == EINTR)
        continue;
    pthread_mutex_unlock(&lock);
}

void log_message(const char *format, ...)
{
    int saved_errno = errno;
    char short_message[512]; /* on the stack, so that "out of memory" can be logged */
    va_list args;
    va_start(args, format);
    int length = vsnprintf(short_message, sizeof short_message, format, args);
    va_end(args);

    char *long_message = length >= (int)sizeof short_message ? malloc((size_t)length + 1) : NULL;
    if (long_message) {
        va_start(args, format);
        vsnprintf(long_message, (size_t)length + 1, format, args);
        va_end(args);
    }
    if (length >= 0)
        write_line(text_printable_lines(long_message ? long_message : short_message));
    free(long_message);
    errno = saved_errno;
}
