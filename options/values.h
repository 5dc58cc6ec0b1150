/* The parsers of option values, with each value's limits. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "output/format.h"

#define MAX_MEMLIMIT_BYTES ((size_t)4 << 30)
#define OPTIONS_OUT_OF_MEMORY "out of memory for the options"

/* Each parser checks value and stores it in *member, whose type is given beside the parser. For a wrong value
 * it returns false, and err names the option. */
bool parse_string(const char *name, const char *value, void *member, struct error *err);  /* char *, a copy */
bool parse_name(const char *name, const char *value, void *member, struct error *err);    /* char *, a copy */
bool parse_context(const char *name, const char *value, void *member, struct error *err); /* char *, a copy */
bool parse_switch(const char *name, const char *value, void *member, struct error *err);  /* bool */
bool parse_interval(const char *name, const char *value, void *member,
                    struct error *err); /* int64_t, in ns */
bool parse_duration(const char *name, const char *value, void *member,
                    struct error *err);                                                  /* int64_t, in ns */
bool parse_period(const char *name, const char *value, void *member, struct error *err); /* int64_t, in ns */
bool parse_depth(const char *name, const char *value, void *member, struct error *err);  /* uint32_t */
bool parse_top(const char *name, const char *value, void *member, struct error *err);    /* uint32_t */
bool parse_memlimit(const char *name, const char *value, void *member, struct error *err); /* size_t */
bool parse_signal(const char *name, const char *value, void *member, struct error *err);   /* int */
bool parse_format(const char *name, const char *value, void *member, struct error *err);   /* enum format */

/* Finds the format from the ending of a file's name. If the ending is unknown, err lists the known ones. */
bool parse_file_ending(const char *path, enum format *format, struct error *err);
