#include "analysis/cause/row_range.h"

#include <stdlib.h>

static int compare_numbers(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The first row whose number is not below this one. */
static void *first_row_from(const struct intern_table *table, uint32_t number)
{
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_numbers(table_row(table, middle), &number) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return table_row(table, low);
}

struct row_range rows_with_number(struct intern_table *table, bool *is_sorted, uint32_t number)
{
    if (table->count == 0)
        return (struct row_range){0};
    if (!*is_sorted)
        qsort(table->rows, table->count, table->row_bytes, compare_numbers);
    *is_sorted = true;
    return (struct row_range){first_row_from(table, number), first_row_from(table, number + 1)};
}
