#include "input/read.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "input/collapsed.h"
#include "input/pools/regroup.h"
#include "input/pprof/read.h"
#include "input/reader/read_file.h"

/* A protobuf message has the tags of small field numbers among its first bytes. Those are control characters,
 * which text does not have. */
static bool is_binary(const struct reader *reader)
{
    enum { CHECKED_BYTES = 64, LAST_TAG = 0x1a };
    for (size_t i = 0; i < reader->length && i < CHECKED_BYTES; i++) {
        unsigned char byte = (unsigned char)reader->bytes[i];
        if (byte <= LAST_TAG && byte != '\t' && byte != '\n' && byte != '\r')
            return true;
    }
    return false;
}

/* Whether the JDK's own methods are named without their packages. */
static bool lacks_packages(const struct profile *profile)
{
    static const char *const methods[] = {"Unsafe.park", "Object.wait", "Thread.sleep",
                                          "ThreadPoolExecutor.runWorker"};
    const struct string_table *names = &profile->tree.names;
    for (uint32_t id = 0; id < names->index.count; id++)
        if (starts_with(strings_text(names, id), "java.lang."))
            return false;
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strings_find(names, methods[i]) != NO_ID)
            return true;
    return false;
}

static bool parse_any_format(struct reader *reader)
{
    if (strncmp(reader->bytes, "\xff\xfe", 2) == 0 || strncmp(reader->bytes, "\xfe\xff", 2) == 0)
        return reader_fail(reader, "this is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
    if (reader->length > 3 && strcmp(reader->bytes, "FLR") == 0)
        return reader_fail(reader, "this is a JFR recording; convert it to collapsed stacks first");
    if (strncasecmp(reader->bytes, "<!DOCTYPE ", 10) == 0 || strncmp(reader->bytes, "<?xml ", 6) == 0)
        return reader_fail(reader, "this is a flame graph's page or picture; give collapsed stacks or pprof");
    bool parsed = is_binary(reader) ? reader_parse_pprof(reader) : reader_parse_collapsed(reader);
    if (parsed && lacks_packages(reader->profile))
        return reader_note(reader,
                           "the file's classes have no packages, as with async-profiler's -s, so idle "
                           "time and the application's code cannot be told; record without -s");
    return parsed;
}

/* Parses the bytes that the reader has loaded. NULL, with err set, on failure. */
static struct profile *build_profile(struct reader *reader, bool (*parser)(struct reader *),
                                     int64_t interval_ns)
{
    reader->profile = profile_new(4 * reader->max_bytes, reader->err); /* see profile_fits_read_limit */
    if (reader->profile)
        reader->stack_flags = stack_flags_new(&reader->profile->tree, &(struct idle_test){0});
    bool ok;
    if (reader->stack_flags) {
        profile_set_times(reader->profile, &(struct profile_times){.interval_ns = interval_ns});
        ok = parser(reader);
    } else {
        ok = reader_fail_full(reader);
    }
    if (ok && !profile_fits_read_limit(reader->profile))
        ok = reader_fail_full(reader);
    stack_flags_free(reader->stack_flags);
    native_stacks_free(reader->native_stacks);
    if (ok && !pools_regroup_by_default(&reader->profile, reader->err))
        ok = reader_fail_full(reader);
    if (ok && !reader->keeps_small_pools && !pools_join_small(&reader->profile, reader->err))
        ok = reader_fail_full(reader);
    if (ok)
        return reader->profile;
    profile_free(reader->profile);
    return NULL;
}

static struct profile *read_path(const char *path, int64_t interval_ns, bool keeps_small_pools,
                                 struct error *err)
{
    struct reader reader = {.err = err, .max_bytes = MAX_FILE_BYTES, .keeps_small_pools = keeps_small_pools};
    struct profile *profile = NULL;
    if (reader_load(&reader, path))
        profile = build_profile(&reader, parse_any_format, interval_ns);
    free(reader.bytes);
    return profile;
}

struct profile *profile_read(const char *path, int64_t interval_ns, struct error *err)
{
    return read_path(path, interval_ns, false, err);
}

struct profile *profile_read_with_small_pools(const char *path, int64_t interval_ns, struct error *err)
{
    return read_path(path, interval_ns, true, err);
}

struct profile *profile_read_compact(int file, size_t memlimit_bytes, struct error *err)
{
    /* The reader's tables and its copy of the profile grow by doubling, so they can be larger than the
     * agent's. */
    struct reader reader = {.name = "the JVM's profile",
                            .err = err,
                            .max_bytes = MAX_FILE_BYTES + 4 * memlimit_bytes,
                            .is_from_agent = true};
    lseek(file, 0, SEEK_SET);
    struct profile *profile = NULL;
    if (reader_load_file(&reader, file))
        profile = build_profile(&reader, reader_parse_pprof, 1); /* the file has the interval */
    free(reader.bytes);
    return profile;
}
