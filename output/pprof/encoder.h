/* What the files that write pprof share. Protobuf messages that follow each other read as one, so each
 * sample, location and so on goes out as a small Profile of its own, and the whole is never held in memory.
 */
#pragma once

#include "output/pprof/schema.h"
#include "output/stream.h"
#include "profile.pb-c.h"
#include "profile/model.h"

/* Ids are given on first use, so they run from 1 without gaps, and what has no ticks is left out. */
struct pprof_writer {
    const struct profile *profile;
    gzFile out;      /* NULL if the file is only measured */
    bool is_compact; /* the standard samples are left out */
    size_t bytes;
    uint32_t checksum; /* of what has left the buffer */
    uint8_t *buffer;
    size_t buffered, capacity;
    struct string_table strings;
    bool lost_a_string;
    uint32_t label_keys[LABEL_COUNT]; /* in strings; 0 until first used */
    struct intern_table samples;
    struct intern_table label_sets; /* of samples; values as from pprof_label_values */
    struct intern_table functions;  /* a function's id is its row plus 1 */
    uint32_t *location_of_frame;    /* 0 if it has none yet */
    uint32_t *frame_of_location;
    uint32_t location_count;
    uint64_t *path; /* one sample's locations */
};

/* Pyroscope's validation.max-profile-stacktrace-samples and validation.max-profile-size-bytes, which is of
 * the uncompressed file. */
/* Pyroscope's defaults. The size is that of its ingestion burst, which is below its largest profile. */
enum { PYROSCOPE_SAMPLES = 16000, PYROSCOPE_BYTES = 2 << 20, PYROSCOPE_DEPTH = 1000 };

/* False, with errno set, on failure. Also false once a file that is only measured is too large. */
bool pprof_put(struct pprof_writer *writer, const Pprof__Profile *part);
bool pprof_flush(struct pprof_writer *writer);

/* The index of a string. A failure shows at the next put. */
int64_t pprof_text(struct pprof_writer *writer, const char *text);

uint32_t pprof_location(struct pprof_writer *writer, uint32_t frame);

/* Gives each label's value as an index of a string, or NO_ID. */
void pprof_label_values(struct pprof_writer *writer, const struct profile_labels *labels,
                        uint32_t values[LABEL_COUNT]);

struct pprof_labels {
    Pprof__Label all[LABEL_COUNT];
    Pprof__Label *present[LABEL_COUNT];
    size_t count;
};

void pprof_labels_fill(struct pprof_writer *writer, const uint32_t values[LABEL_COUNT],
                       struct pprof_labels *labels);

/* Our own fields. The pieces name locations and strings, so they go before those; the seal goes last. */
bool pprof_put_pieces(struct pprof_writer *writer);
bool pprof_put_seal(struct pprof_writer *writer);
