/* Writes pprof's own samples, which are what other tools read. */
#pragma once

#include "output/pprof/encoder.h"

/* Call it after the extension has been written, so that it knows how much room is left for the ids of
 * requests. False, with errno set, on failure. */
bool pprof_put_samples(struct pprof_writer *writer);
