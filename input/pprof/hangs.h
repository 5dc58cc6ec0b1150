/* Reads the deadlocks and stuck threads in a pprof file's extension. */
#pragma once

#include "input/pprof/tables.h"

/* Adds the hang to the reader's profile. The stacks of its rows must have been changed from the file's
 * numbers to the profile's ids. */
bool pprof_read_hang(struct pprof_file *file, const Pprof__Hang *encoded);
