/* A library's symbols: from its file, and from its dynamic section in memory. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/os/elf_symbols.h"
#include "tests/fuzz/fuzz.h"

/* The seeds are linked so that an address is an offset in the file. */
static uintptr_t find_dynamic(void)
{
    Elf64_Ehdr header = {0};
    safe_read(IMAGE_ADDRESS, &header, sizeof header);
    Elf64_Phdr part;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (safe_read(IMAGE_ADDRESS + header.e_phoff + i * sizeof part, &part, sizeof part) &&
            part.p_type == PT_DYNAMIC)
            return IMAGE_ADDRESS + part.p_offset;
    return 0;
}

static void name_addresses(char *path, size_t size)
{
    struct elf_image image = {
        .begin = IMAGE_ADDRESS, .bias = IMAGE_ADDRESS, .dynamic = find_dynamic(), .path = path};
    struct elf_symbols *symbols = elf_symbols_read(&image);
    require(symbols, "a damaged library has symbols, if none");
    for (uintptr_t address = 0; address < size; address += 48)
        free(elf_symbols_name(symbols, address));
    free(elf_symbols_name(symbols, UINTPTR_MAX));
    elf_symbols_free(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct scratch file;
    scratch_fill(&file, data, size);
    image_load(data, size);
    name_addresses(file.path, size);
    name_addresses("", size);
    return 0;
}
