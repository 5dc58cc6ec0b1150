#include "input/read.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static bool parse_any_format(struct reader *reader)
{
    if (strncmp(reader->bytes, "\xff\xfe", 2) == 0 || strncmp(reader->bytes, "\xfe\xff", 2) == 0)
        return reader_fail(reader, "this is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
    if (reader->length > 3 && strcmp(reader->bytes, "FLR") == 0)
        return reader_fail(reader, "this is a JFR recording; convert it to collapsed stacks first");
    return is_binary(reader) ? reader_parse_pprof(reader) : reader_parse_collapsed(reader);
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
    if (ok && !pools_regroup_by_default(&reader->profile, reader->err))
        ok = reader_fail_full(reader);
    if (ok)
        return reader->profile;
    profile_free(reader->profile);
    return NULL;
}

struct profile *profile_read(const char *path, int64_t interval_ns, struct error *err)
{
    struct reader reader = {.err = err, .max_bytes = MAX_FILE_BYTES};
    struct profile *profile = NULL;
    if (reader_load(&reader, path))
        profile = build_profile(&reader, parse_any_format, interval_ns);
    free(reader.bytes);
    return profile;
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
