/* Reads collapsed stacks, as wallprof and other profilers write them. */
#pragma once

#include "input/reader/reader.h"

/* Changes reader->bytes. */
bool reader_parse_collapsed(struct reader *reader);
