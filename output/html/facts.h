/* Writes what a profile knows beside its samples and requests, for the page. */
#pragma once

#include "output/html/writer.h"

/* Writes one object. */
void page_put_recording(struct page_writer *writer, struct page_source *source);

/* Each of these adds its own keys to the open object. The samples must have been written. */
void page_put_figures(struct page_writer *writer, const struct page_source *source);
void page_put_pools(struct page_writer *writer, const struct page_source *source);
void page_put_hangs(struct page_writer *writer, const struct page_source *source);
