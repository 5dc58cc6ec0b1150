#include "input/reader/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "input/read.h"

bool reader_fail(struct reader *reader, const char *format, ...)
{
    char cause[512];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return fail(reader->err, "%.400s, %s %zu: %s", reader->name, reader->unit, reader->place, cause);
}

bool reader_fail_full(struct reader *reader)
{
    return reader_fail(reader, "out of memory; a profile may take %zu GiB at most", reader->max_bytes >> 30);
}

bool reader_push(struct reader *reader, uint32_t *stack, const struct profile_frame *frame, uint32_t *known)
{
    if (node_at(reader->profile, *stack)->depth >= MAX_FRAMES)
        return reader_fail(reader, "a stack has more than %d frames", MAX_FRAMES);
    if (*stack == STACK_OVERFLOW)
        return reader_fail(reader, "a frame follows " OVERFLOW_NAME ", which stands for a whole stack");
    struct profile *profile = reader->profile;
    uint32_t overflow_frame = node_at(profile, STACK_OVERFLOW)->frame;
    bool is_overflow = *stack == STACK_ROOT && (*known == NO_ID ? strcmp(frame->function, OVERFLOW_NAME) == 0
                                                                : *known == overflow_frame);
    *stack = *known == NO_ID ? profile_push(profile, *stack, frame) : call_tree_push_id(&profile->tree, *stack, *known);
    if (*known == NO_ID)
        *known = node_at(profile, *stack)->frame;
    return ((*stack != STACK_OVERFLOW || is_overflow) && profile_has_room(profile)) ||
           reader_fail_full(reader);
}

void reader_judge(struct reader *reader, struct profile_labels *labels, uint32_t stack)
{
    if (labels->state != STATE_UNKNOWN)
        return;
    unsigned traits = stack_flags_of(reader->traits, stack);
    labels->idle |= (traits & STACK_FLAG_IDLE) != 0;
    if (traits & STACK_FLAG_SLEEP)
        labels->state = STATE_SLEEPING;
    else if (traits & STACK_FLAG_WAIT)
        labels->state = traits & STACK_FLAG_POLL ? STATE_IO : STATE_WAITING;
}

bool reader_add(struct reader *reader, const struct profile_labels *labels, uint32_t stack, uint64_t ticks,
                uint32_t *sample)
{
    struct profile *profile = reader->profile;
    if (ticks > most_ticks(profile->times.interval_ns) - profile->totals.ticks)
        return reader_fail(reader, "the counts add up to more than 292 years or 2^48 ticks");
    uint64_t overflow_ticks = profile->totals.overflow_ticks + (stack == STACK_OVERFLOW ? ticks : 0);
    *sample = samples_add(profile, labels, stack, ticks);
    return (profile->totals.overflow_ticks == overflow_ticks && profile_has_room(profile)) ||
           reader_fail_full(reader);
}

/* Protobuf has the tags of small field numbers among its first bytes, and text has no such characters. */
static bool is_binary(const struct reader *reader)
{
    enum { LOOKED_AT_BYTES = 64, LAST_TAG = 0x1a };
    for (size_t i = 0; i < reader->length && i < LOOKED_AT_BYTES; i++) {
        unsigned char byte = (unsigned char)reader->bytes[i];
        if (byte <= LAST_TAG && byte != '\t' && byte != '\n' && byte != '\r')
            return true;
    }
    return false;
}

static bool parse(struct reader *reader)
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
    reader->profile = profile_new(4 * reader->max_bytes, reader->err); /* see profile_has_room */
    reader->traits = reader->profile ? stack_flags_new(reader->profile, &(struct idle_test){0}) : NULL;
    bool good = reader->traits || reader_fail_full(reader);
    if (good) {
        profile_set_times(reader->profile, &(struct profile_times){.interval_ns = interval_ns});
        good = parser(reader);
    }
    if (good && (!profile_has_room(reader->profile) || stack_flags_starved(reader->traits)))
        good = reader_fail_full(reader);
    stack_flags_free(reader->traits);
    if (good)
        return reader->profile;
    profile_free(reader->profile);
    return NULL;
}

struct profile *profile_read(const char *path, int64_t interval_ns, struct error *err)
{
    struct reader reader = {.err = err, .max_bytes = MAX_FILE_BYTES};
    struct profile *profile = reader_load(&reader, path) ? build_profile(&reader, parse, interval_ns) : NULL;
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
