/* Writes what analysis/site/ knows of each sample, so that the page only has to add samples up. */
#pragma once

#include "output/html/writer.h"

/* Writes one object. It refers to no stack by number. */
void page_put_sites(struct page_writer *writer, struct page_source *source);
