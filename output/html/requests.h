/* Writes a profile's kept requests and waits, and the counts of all requests, for the page. */
#pragma once

#include "output/html/writer.h"

/* Adds the keys "requests", "waits" and "latency" to the open object. */
void page_put_requests(struct page_writer *writer, const struct page_source *source);
