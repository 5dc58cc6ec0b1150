/* What the readers of each format share. A function that returns false has set err. */
#pragma once

#include "input/reader/limits.h"
#include "input/reader/native_stacks.h"
#include "profile/model.h"
#include "profile/stack/stack_flags.h"

#define UNNAMED_POOL "all" /* the pool in a file that names no threads */

struct reader {
    const char *name; /* of the file, for messages */
    char *bytes;      /* uncompressed, and followed by a NUL */
    size_t length;
    size_t max_bytes;   /* of the uncompressed file, of the profile and of the reader's tables, each */
    bool is_from_agent; /* so its stacks may be of any depth, however small the file is */
    bool keeps_small_pools;
    bool keeps_idle;  /* the file's idle labels rest on bytecode, which is better evidence than ours */
    const char *unit; /* of position: "line", "byte" or so */
    size_t position;  /* in the file, for messages */
    struct error *err;
    struct profile *profile; /* its interval is set before any ticks are added */
    struct stack_flags *stack_flags;
    struct native_stacks *native_stacks; /* NULL unless another tool may have profiled a JVM */
    size_t table_bytes;                  /* of the reader's own tables */
};

/* As fail, after the file's name and the position. */
bool reader_fail(struct reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool reader_fail_full(struct reader *reader);

/* Adds a note for the user to the profile. */
bool reader_note(struct reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prepares for a file that another tool may have written. Call it before the first frame is pushed. */
bool reader_expect_foreign(struct reader *reader);

static inline struct mem_budget reader_budget(struct reader *reader)
{
    return (struct mem_budget){&reader->table_bytes, reader->max_bytes};
}

/* Puts frame on top of *stack. *frame_id caches the frame's id: start it as NO_ID, and after the first call
 * frame may be NULL. */
bool reader_push(struct reader *reader, uint32_t *stack, const struct profile_frame *frame,
                 uint32_t *frame_id);

/* If the labels have no state, infers it from the stack's frames. */
void reader_infer_state(struct reader *reader, struct profile_labels *labels, uint32_t stack);

/* Counts ticks, which are above 0, and leaves the timeline to the caller. Sets *sample to the sample's id. */
bool reader_add(struct reader *reader, const struct profile_labels *labels, uint32_t stack, uint64_t ticks,
                uint32_t *sample);
