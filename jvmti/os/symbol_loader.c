#include "jvmti/os/symbol_loader.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"

/* The read that is under way. It has a copy of the library, whose slot may be reused meanwhile. */
static bool is_reading;
static pthread_t reader;
static struct library copy;

static void *read_copy(void *unused)
{
    (void)unused;
    return symbols_read(&copy);
}

/* False if the read has not finished by the deadline, which is on the real-time clock. */
static bool finish_read(int64_t deadline_ns, struct symbols **symbols)
{
    struct timespec deadline = timespec_of(deadline_ns);
    void *result = NULL;
    if (pthread_timedjoin_np(reader, &result, &deadline) != 0)
        return false;
    free(copy.path);
    is_reading = false;
    *symbols = result;
    return true;
}

void symbols_collect_late_load(void)
{
    struct symbols *late = NULL;
    if (is_reading && finish_read(0, &late))
        symbols_free(late);
}

struct symbols *symbols_load(const struct library *library)
{
    struct library without_file = {
        .begin = library->begin, .bias = library->bias, .dynamic = library->dynamic};
    symbols_collect_late_load();
    if (is_reading)
        return symbols_read(&without_file);
    copy = without_file;
    copy.path = strdup(library->path);
    if (!copy.path)
        return NULL;
    is_reading = thread_start(&reader, "wallprof-elf", read_copy, NULL, &(struct error){0});
    if (!is_reading)
        free(copy.path);
    struct symbols *symbols = NULL;
    if (is_reading && finish_read(clock_ns(CLOCK_REALTIME) + NS_PER_S, &symbols))
        return symbols;
    return symbols_read(&without_file);
}
