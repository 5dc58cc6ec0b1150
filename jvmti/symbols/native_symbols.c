#include "jvmti/symbols/native_symbols.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "jvmti/os/libraries.h"
#include "jvmti/os/symbol_loader.h"
#include "jvmti/symbols/frame_name.h"

/* Sets library->symbols and returns JVM_STACK, or returns the reason why not. */
static enum jvm_walk_result load_symbols(struct library *library)
{
    struct elf_image image = {
        .path = library->path, .begin = library->begin, .bias = library->bias, .dynamic = library->dynamic};
    struct elf_symbols *symbols = symbol_loader_read(&image);
    if (!library_is_loaded(library)) { /* some symbols may be from another library at the same address */
        elf_symbols_free(symbols);
        return JVM_UNLOADED;
    }
    library->symbols = symbols;
    return symbols ? JVM_STACK : JVM_NO_MEMORY;
}

enum jvm_walk_result native_symbols_describe(const struct jvm_frame *frame, struct jvm_frame_infos *infos)
{
    struct library *library = library_at(frame->code);
    if (!library || library->serial != frame->generation || !library_is_loaded(library))
        return JVM_UNLOADED;
    if (!library->symbols) {
        enum jvm_walk_result loaded = load_symbols(library);
        if (loaded != JVM_STACK)
            return loaded;
    }
    const char *file = path_base_name(library->path);
    uintptr_t offset = frame->code - library->bias;
    char *name = elf_symbols_name(library->symbols, offset);
    char unnamed[NAME_MAX + 32];
    snprintf(unnamed, sizeof unnamed, "%s+0x%" PRIxPTR, file, offset);
    enum jvm_walk_result outcome = frame_infos_add(infos, name ? name : unnamed, file, 0);
    free(name);
    return outcome;
}
