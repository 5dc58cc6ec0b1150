/* Writes wallprof's extension of pprof; see profile.proto. It keeps the order of the profile's stacks and
 * samples, so that any output made from the file equals the one made from the profile. */
#pragma once

#include "output/pprof/encoder.h"

/* It assigns ids to locations and strings, so call it before those are written. */
bool pprof_put_extension(struct pprof_writer *writer);

/* Ends the file. */
bool pprof_put_trailer(struct pprof_writer *writer);
