/* Reads a library's symbols on a thread of its own, so that a disk that hangs cannot stop the sampler. One
 * thread at a time may call these. */
#pragma once

#include "jvmti/os/elf_symbols.h"

/* As elf_symbols_read, but waits for the file for a second at most. After that, and for as long as that read
 * hangs, libraries get only their exported symbols, which are in memory. */
struct elf_symbols *symbol_loader_read(const struct elf_image *image);

/* Frees the result of a read that timed out, if that read has finished since. */
void symbol_loader_collect(void);
