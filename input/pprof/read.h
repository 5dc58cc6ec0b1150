/* Reads a pprof file, from wallprof or from any other tool. */
#pragma once

#include "input/reader/reader.h"

bool reader_parse_pprof(struct reader *reader);
