/* Reads a whole file into memory, and unpacks it if it is gzipped. */
#pragma once

#include "input/reader/reader.h"

/* Sets the reader's name, bytes, length and unit. The caller frees bytes, also on failure. "-" is stdin. */
bool reader_load(struct reader *reader, const char *path);

/* The same for an open file, which stays open. The caller sets name. */
bool reader_load_file(struct reader *reader, int file);
