/* Writes a profile's samples, and when their time was spent, for the page. */
#pragma once

#include "output/html/writer.h"

/* These two add values to the open array. Samples whose stacks are hidden still count for their pools, so the
 * second writes their sums. */
void page_put_samples(struct page_writer *writer, struct page_source *source);
void page_put_stackless_samples(struct page_writer *writer, struct page_source *source);

/* Adds the key "timeline" to the open object, if the profile has one. */
void page_put_timeline(struct page_writer *writer, const struct page_source *source);
