/* Reads a library's symbols on a thread of its own, so that a disk that hangs cannot stop the sampler. One
 * thread at a time may call these. */
#pragma once

#include "jvmti/os/elf_symbols.h"

/* As elf_symbols_read, but waits a second at most for the file. After that, and for as long as that read
 * hangs, libraries get only their exported symbols, which are in memory. */
struct elf_symbols *symbol_loader_read(const struct elf_image *image);

/* Frees the result of a read that was given up, if it has finished. */
void symbol_loader_collect(void);
