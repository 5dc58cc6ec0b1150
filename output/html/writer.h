/* What the files that write the page's data share. page/data/written.js describes the fields.
 *
 * The page gets only the stacks, frames and names that it refers to, so all three are renumbered. */
#pragma once

#include "analysis/side.h"
#include "output/json/json.h"
#include "output/stack_numbering.h"
#include "profile/request/request.h"

struct page_labels {
    uint32_t side;
    struct label_ids ids; /* with texts in page_writer.names, and stack and chain as the page numbers them */
};

/* A profile that goes into the page. */
struct page_source {
    const struct profile *profile;
    enum side side;
    bool ignores_states; /* see diff.ignores_states; otherwise every lock would seem to be gone or new */
    struct stack_numbering stacks;
};

struct page_writer {
    struct page_source sources[SIDES];
    size_t source_count;
    struct application application;
    struct json json;
    bool out_of_memory;
    struct string_table names;
    struct intern_table frames; /* struct frame, with texts in names */
    struct intern_table labels; /* struct page_labels */
    struct intern_table hops;   /* struct hop_ids, likewise */
    uint32_t last_stack_number; /* the second source's stacks follow those of the first */
};

/* Returns id, and records a failure if it is NO_ID. */
uint32_t page_checked(struct page_writer *writer, uint32_t id);

/* These return an index in the page's table. */
uint32_t page_name_id(struct page_writer *writer, const char *text);
uint32_t page_frame_id(struct page_writer *writer, const struct profile *profile, const struct frame *frame);

/* The source's stacks must have their numbers. */
uint32_t page_labels_id(struct page_writer *writer, const struct page_source *source,
                        const struct sample *sample);

/* Whether the sample's stack must stay out of the page; see profile_next_kept_sample. */
bool page_hides_stack(const struct profile *profile, const struct sample *sample);

/* Leaves only what a pool's figures need. */
void page_strip_sample(struct sample *sample);

/* Iterates over the samples whose stacks go into the page. */
bool page_next_sample(const struct page_source *source, size_t *cursor, struct sample *sample);

/* As request_step_read. A step whose stack is hidden is stripped. */
void page_read_step(const struct profile *profile, const struct request_step *step, struct sample *sample);

/* Writes the tables that the functions above have filled. */
void page_put_tables(struct page_writer *writer);
