/* The pages for changing an instruction of a library into a jump to a stub of ours. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A writable page for a stub, less than reach bytes from site, or 0. */
uintptr_t code_patch_map_stub(uintptr_t site, uintptr_t reach);

/* Makes the finished stub executable, and site writable. If the system forbids either, unmaps the stub and
 * returns false. Only one change may be between this and code_patch_end at a time. */
bool code_patch_begin(uintptr_t site, uintptr_t stub);

void code_patch_end(uintptr_t site);
