/* pprof, unpacked, and with the seal's checksum mended: no mutation would get past either checksum. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "output/pprof/schema.h"
#include "tests/fuzz/fuzz.h"

static void reseal(char *bytes, size_t length)
{
    const char seal[] = {0x08, PPROF_VERSION, 0x15};
    const size_t lead_bytes = 5; /* the tags and lengths of the Piece and the Seal */
    const size_t tail_bytes = 48;
    uint32_t checksum;
    if (length < tail_bytes + lead_bytes)
        return;
    char *at = memmem(bytes + length - tail_bytes, tail_bytes - sizeof checksum, seal, sizeof seal);
    if (!at)
        return;
    checksum = (uint32_t)crc32_z(0, (const Bytef *)bytes, (size_t)(at - bytes) - lead_bytes);
    memcpy(at + sizeof seal, &checksum, sizeof checksum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = text_of(data, size);
    reseal(bytes, size);
    try_as_profile((const uint8_t *)bytes, size);
    free(bytes);
    return 0;
}
