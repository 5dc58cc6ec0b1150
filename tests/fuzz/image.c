/* safe_read over one input, so that a reader finds unreadable memory on both sides of the input. */
#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "tests/fuzz/fuzz.h"

static const uint8_t *image;
static size_t image_bytes;

void image_load(const uint8_t *data, size_t size)
{
    image = data;
    image_bytes = size;
}

bool safe_read(uintptr_t address, void *out, size_t size)
{
    uintptr_t offset = address - IMAGE_ADDRESS;
    if (offset > image_bytes || size > image_bytes - offset)
        return false;
    memcpy(out, image + offset, size);
    return true;
}
