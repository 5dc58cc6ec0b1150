/* pprof, unpacked, and with the trailer's checksum corrected: no mutation would get past either checksum. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "output/pprof/schema.h"
#include "tests/fuzz/fuzz.h"

static void fix_checksum(char *bytes, size_t length)
{
    const char trailer[] = {0x08, PPROF_VERSION, 0x15};
    const size_t lead_bytes = 5; /* the tags and lengths of the extension and its trailer */
    const size_t tail_bytes = 48;
    uint32_t checksum;
    if (length < tail_bytes + lead_bytes)
        return;
    char *at = memmem(bytes + length - tail_bytes, tail_bytes - sizeof checksum, trailer, sizeof trailer);
    if (!at)
        return;
    checksum = (uint32_t)crc32_z(0, (const Bytef *)bytes, (size_t)(at - bytes) - lead_bytes);
    memcpy(at + sizeof trailer, &checksum, sizeof checksum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = text_of(data, size);
    fix_checksum(bytes, size);
    try_as_profile((const uint8_t *)bytes, size);
    free(bytes);
    return 0;
}
