/* The state and the helpers that the files of the pprof writer share. Concatenated protobuf messages are read
 * as one message. So each sample, location and so on is written as a small Profile of its own, and the whole
 * file is never held in memory. */
#pragma once

#include "output/pprof/schema.h"
#include "output/stream.h"
#include "profile.pb-c.h"
#include "profile/model.h"
#include "profile/request/context.h"

/* Pyroscope's default limits. The size is of the uncompressed file. It is that of Pyroscope's ingestion
 * burst, which is below its validation.max-profile-size-bytes. */
enum { PYROSCOPE_SAMPLES = 16000, PYROSCOPE_BYTES = 2 << 20, PYROSCOPE_DEPTH = 1000 };

/* Locations and functions get their ids on first use. The ids thus run from 1 without gaps, and frames
 * without ticks are left out. */
struct pprof_writer {
    const struct profile *profile;
    gzFile out;
    bool is_compact; /* the standard samples are left out */
    size_t bytes;    /* written so far, uncompressed */
    const char *warning;
    uint32_t checksum; /* CRC-32 of the bytes that have been flushed */
    uint8_t *buffer;
    size_t buffered, capacity;
    struct string_table strings;
    bool lost_a_string;               /* pprof_text ran out of memory */
    uint32_t label_keys[LABEL_COUNT]; /* in strings; 0 until first used */
    size_t sample_count;              /* of the standard samples written */
    struct intern_table functions;    /* a function's id is its row plus 1 */
    uint32_t *location_of_frame;      /* 0 if it has none yet */
    uint32_t *frame_of_location;
    uint32_t location_count;
};

/* False, with errno set, on failure. */
bool pprof_put(struct pprof_writer *writer, const Pprof__Profile *message);
bool pprof_put_extension_message(struct pprof_writer *writer, Pprof__WallprofExtension *message);
bool pprof_flush(struct pprof_writer *writer);

/* The index of a string in the file's string table. If memory is short, the next pprof_put fails. */
int64_t pprof_text(struct pprof_writer *writer, const char *text);
int64_t pprof_optional_text(struct pprof_writer *writer, const char *text); /* the empty text for NULL */

/* The location id of a frame of the profile. */
uint32_t pprof_location(struct pprof_writer *writer, uint32_t frame);

/* Gives each label's value as an index in the string table, or NO_ID if the label is absent. */
void pprof_label_values(struct pprof_writer *writer, const struct profile_labels *labels,
                        uint32_t values[LABEL_COUNT]);

enum { MAX_PPROF_LABELS = LABEL_COUNT + MAX_CONTEXT_KEYS + 2 }; /* the last two are a request's ids */

/* Labels in the form that protobuf-c packs. */
struct pprof_labels {
    Pprof__Label all[MAX_PPROF_LABELS];
    Pprof__Label *present[MAX_PPROF_LABELS];
    size_t count;
};

void pprof_labels_fill(struct pprof_writer *writer, const uint32_t values[LABEL_COUNT],
                       struct pprof_labels *labels);
void pprof_labels_add(struct pprof_labels *labels, int64_t key_text, int64_t value_text);

/* Sets *number to that of the labels in our own field, and writes them if they are new. label_sets has those
 * written so far, as from pprof_label_values. False, with errno set, on failure. */
bool pprof_put_label_set(struct pprof_writer *writer, struct intern_table *label_sets,
                         const struct profile_labels *labels, uint32_t *number);
