/* Keeps the few largest items that have been seen, in a fixed array. */
#pragma once

#include <stddef.h>

/* list has count items, the largest first; unused items are all zero. Each item is ranked by the uint64_t at
 * weight_offset. Inserts *item if it is larger than the last, and leaves in *item the one that drops out. */
void top_list_insert(void *list, size_t count, void *item, size_t item_bytes, size_t weight_offset);
