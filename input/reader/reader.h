/* What the readers of each format share. Only for input/. A function that returns false has set err. */
#pragma once

#include "input/reader/limits.h"
#include "profile/model.h"
#include "profile/stack_flags.h"

#define UNNAMED_POOL "all" /* of a file that names no threads */

struct reader {
    const char *name; /* of the file, for messages */
    char *bytes;      /* uncompressed, and followed by a NUL */
    size_t length;
    size_t max_bytes;   /* of the uncompressed file, of the profile and of the reader's tables, each */
    bool is_from_agent; /* its stacks may be of any depth, however small the file is */
    const char *unit;   /* of place: "line", "byte" or so */
    size_t place;
    struct error *err;
    struct profile *profile; /* its interval is set before any ticks are added */
    struct stack_flags *traits;
    size_t table_bytes; /* of the reader's own tables */
};

/* Fills name, bytes, which the caller frees, length and unit. */
bool reader_load(struct reader *reader, const char *path);
bool reader_load_file(struct reader *reader, int file); /* all but name; the file stays open */

bool reader_parse_pprof(struct reader *reader);
bool reader_parse_collapsed(struct reader *reader);

/* As fail, after the file's name and the place. */
bool reader_fail(struct reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool reader_fail_full(struct reader *reader);

static inline struct mem_budget reader_room(struct reader *reader)
{
    return (struct mem_budget){&reader->table_bytes, reader->max_bytes, NULL};
}

/* Puts frame on top of *stack. *known starts as NO_ID and then remembers the frame, which may be NULL from
 * then on. */
bool reader_push(struct reader *reader, uint32_t *stack, const struct profile_frame *frame, uint32_t *known);

/* Gives labels that have no state the state and the idleness that the stack's frames tell. */
void reader_judge(struct reader *reader, struct profile_labels *labels, uint32_t stack);

/* Counts ticks, which are above 0, and leaves the timeline to the caller. Sets *sample to their id. */
bool reader_add(struct reader *reader, const struct profile_labels *labels, uint32_t stack, uint64_t ticks,
                uint32_t *sample);
