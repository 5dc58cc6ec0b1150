#include "analysis/cause/top_list.h"

#include <stdint.h>
#include <string.h>

static uint64_t weight_of(const char *item, size_t weight_offset)
{
    uint64_t weight;
    memcpy(&weight, item + weight_offset, sizeof weight);
    return weight;
}

static void swap_bytes(char *a, char *b, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

void top_list_insert(void *list, size_t count, void *item, size_t item_bytes, size_t weight_offset)
{
    for (size_t i = 0; i < count; i++) {
        char *kept = (char *)list + i * item_bytes;
        if (weight_of(item, weight_offset) > weight_of(kept, weight_offset))
            swap_bytes(item, kept, item_bytes);
    }
}
