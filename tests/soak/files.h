/* The files of one recording or dump, in a folder of their own. */
#pragma once

#include "tests/jvm/harness/folded.h"

/* Makes the folder. Returns ",file=..." for collapsed stacks, pprof and some of the other formats. */
const char *files_choose(const char *folder, bool numbered);

/* Each file must be whole, and pprof must have the right labels and agree with the collapsed stacks. Returns
 * the sum of those, and moves the folder to "judged", where it stays until the next. */
struct folded *files_take(const char *folder);
