/* Quicksort with pseudo-random pivots, so that no natural order of the input makes it slow. */
#include "base/memory/sort.h"

#include <stdint.h>
#include <string.h>

#include "base/hash.h"

struct order {
    size_t item_bytes;
    int (*compare)(const void *left, const void *right, void *context);
    void *context;
};

static void swap(char *a, char *b, size_t bytes)
{
    size_t done = 0;
    for (uint32_t word; done + sizeof word <= bytes; done += sizeof word) {
        memcpy(&word, a + done, sizeof word);
        memmove(a + done, b + done, sizeof word);
        memcpy(b + done, &word, sizeof word);
    }
    for (; done < bytes; done++) {
        char byte = a[done];
        a[done] = b[done];
        b[done] = byte;
    }
}

/* Moves the first item to its final place, and returns that. Both scans stop at items that equal the pivot,
 * so many equal items still split evenly. */
static size_t partition(char *items, size_t count, const struct order *order)
{
    size_t size = order->item_bytes;
    size_t low = 1;
    size_t high = count - 1;
    for (;;) {
        while (low <= high && order->compare(items + low * size, items, order->context) < 0)
            low++;
        while (low <= high && order->compare(items + high * size, items, order->context) > 0)
            high--;
        if (low >= high)
            break;
        swap(items + low++ * size, items + high-- * size, size);
    }
    swap(items, items + high * size, size);
    return high;
}

/* Recurses into the smaller part only, and so at most 64 deep. */
static void sort(char *items, size_t count, const struct order *order) /* NOLINT(misc-no-recursion) */
{
    size_t size = order->item_bytes;
    while (count > 1) {
        swap(items, items + random_at(0, count) % count * size, size);
        size_t before = partition(items, count, order);
        size_t after = count - before - 1;
        char *rest = items + (before + 1) * size;
        if (before < after) {
            sort(items, before, order);
            items = rest;
            count = after;
        } else {
            sort(rest, after, order);
            count = before;
        }
    }
}

void sort_in_place(void *items, size_t count, size_t item_bytes,
                   int (*compare)(const void *left, const void *right, void *context), void *context)
{
    sort(items, count, &(struct order){item_bytes, compare, context});
}
