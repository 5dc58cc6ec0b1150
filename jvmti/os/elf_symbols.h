/* The names of a library's functions. */
#pragma once

#include "jvmti/os/libraries.h"

/* The start of an ELF file, which holds its program headers and its build id. */
enum { ELF_HEAD_BYTES = 1024 };

/* From the library's file or, if that is stripped, deleted or replaced or the path is NULL, from the
 * exported symbols in memory. NULL if memory is short. */
struct symbols *symbols_read(const struct library *library);
void symbols_free(struct symbols *symbols); /* accepts NULL */

/* Of the function that holds an address of the file: demangled, without parameters. The caller frees it. NULL
 * if there is none. */
char *symbols_name(const struct symbols *symbols, uintptr_t address);
