/* A pprof file's strings, functions and locations, which its samples and our extension refer to. A function
 * that returns false or NULL has set err. */
#pragma once

#include "input/pprof/wire.h"
#include "output/pprof/schema.h"
#include "profile.pb-c.h"

/* The fields of Profile in profile.proto. */
enum field_number {
    FIELD_MEASURE = 1,
    FIELD_SAMPLE = 2,
    FIELD_LOCATION = 4,
    FIELD_FUNCTION = 5,
    FIELD_STRING = 6,
    FIELD_START = 9,
    FIELD_DURATION = 10,
    FIELD_PERIOD_MEASURE = 11,
    FIELD_PERIOD = 12,
    FIELD_COMMENT = 13,
    FIELD_EXTENSION = 1729,
};

struct pprof_file {
    struct reader *reader;
    struct string_table strings;
    struct intern_table texts, functions, lines;
    uint64_t spare_work;                  /* see pprof_charge */
    char context[MAX_REQUEST_TEXT_BYTES]; /* see pprof_read_labels */
    bool is_ours;                         /* wallprof wrote it */
};

/* Whatever the outcome, clear file afterwards. */
bool pprof_index(struct pprof_file *file, struct reader *reader);
void pprof_clear(struct pprof_file *file);

/* Bounds the time of reading. By ids, a small file can refer to a long text or stack any number of times.
 * This counts the bytes that those references expand to, and fails if they far exceed the file's size. */
bool pprof_charge(struct pprof_file *file, uint64_t bytes);

/* Strict UTF-8, valid until file is cleared. */
const char *pprof_string(struct pprof_file *file, int64_t index);

/* Puts a location's frames on top of *stack. */
bool pprof_push(struct pprof_file *file, uint32_t *stack, uint64_t location);

/* Skips the labels that are not in label_table. In a standard sample of our own file, those are the ids of a
 * request and the values of its context. The context is put together again, and is valid until the next call.
 */
bool pprof_read_labels(struct pprof_file *file, Pprof__Label *const *list, size_t count,
                       struct profile_labels *labels);
