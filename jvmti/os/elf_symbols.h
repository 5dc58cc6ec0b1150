/* The names of a library's functions. */
#pragma once

#include <stdint.h>

/* Where a library is on disk and in memory. */
struct elf_image {
    char *path;        /* or NULL */
    uintptr_t begin;   /* of the mapping, where the ELF header is */
    uintptr_t bias;    /* what the loader adds to the addresses in the file */
    uintptr_t dynamic; /* the address of PT_DYNAMIC, or 0 */
};

/* The start of an ELF file, which holds its program headers and its build id. */
enum { ELF_HEAD_BYTES = 1024 };

/* Reads the symbol table of the library's file. If the file is stripped, deleted or replaced, or the path is
 * NULL, reads the exported symbols from memory instead. NULL if memory is short. */
struct elf_symbols *elf_symbols_read(const struct elf_image *image);
void elf_symbols_free(struct elf_symbols *symbols); /* accepts NULL */

/* The name of the function that holds address, which is an address in the file, without the bias. The name is
 * demangled and has no parameters. The caller frees it. NULL if there is no such function. */
char *elf_symbols_name(const struct elf_symbols *symbols, uintptr_t address);
