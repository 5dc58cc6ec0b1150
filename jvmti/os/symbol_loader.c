#include "jvmti/os/symbol_loader.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"

/* The read that is under way. Its thread has its own copy of the image, because the library may be unloaded
 * meanwhile. */
static bool is_reading;
static pthread_t reader;
static struct elf_image copy;

static void *read_copy(void *unused)
{
    (void)unused;
    return elf_symbols_read(&copy);
}

/* False if the read has not finished by the deadline, which is on the real-time clock. */
static bool finish_read(int64_t deadline_ns, struct elf_symbols **symbols)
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

void symbol_loader_collect(void)
{
    struct elf_symbols *late = NULL;
    if (is_reading && finish_read(0, &late))
        elf_symbols_free(late);
}

struct elf_symbols *symbol_loader_read(const struct elf_image *image)
{
    struct elf_image without_file = {.begin = image->begin, .bias = image->bias, .dynamic = image->dynamic};
    symbol_loader_collect();
    if (is_reading)
        return elf_symbols_read(&without_file);
    copy = without_file;
    copy.path = strdup(image->path);
    if (!copy.path)
        return NULL;
    is_reading = thread_start(&reader, "wallprof-elf", read_copy, NULL, &(struct error){0});
    if (!is_reading) {
        free(copy.path);
        return elf_symbols_read(&without_file);
    }
    struct elf_symbols *symbols = NULL;
    if (finish_read(clock_ns(CLOCK_REALTIME) + NS_PER_S, &symbols))
        return symbols;
    return elf_symbols_read(&without_file);
}
