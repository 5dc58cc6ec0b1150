/* Finds the rows of a table whose key begins with a given number, such as all parts of one cause. */
#pragma once

#include "base/memory/intern_table.h"

struct row_range {
    void *begin, *end;
};

/* Sorts the rows unless *is_sorted, and sets that. The table can then only be read as an array, or cleared.
 */
struct row_range rows_with_number(struct intern_table *table, bool *is_sorted, uint32_t number);
