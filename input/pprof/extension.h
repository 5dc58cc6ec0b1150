/* Reads wallprof's extension of pprof. It holds the whole profile, so the standard samples are not needed. */
#pragma once

#include "input/pprof/tables.h"

/* Fills the profile from the extension, and sets *was_read, if the file has one and no other tool has changed
 * the file since. False, with err set, if the extension is corrupt or memory is short. */
bool pprof_read_extension(struct pprof_file *file, bool *was_read);
