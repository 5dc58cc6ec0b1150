/* What each option's value means, and its limits. Each reader is false, with err set, for a wrong value. */
#pragma once

#include "options/options.h"

#define MAX_MEMLIMIT_BYTES ((size_t)4 << 30)

bool read_interval(const char *value, int64_t *interval_ns, struct error *err);
bool read_duration(const char *value, int64_t *duration_ns, struct error *err);
bool read_depth(const char *value, uint32_t *depth, struct error *err);
bool read_memlimit(const char *value, size_t *bytes, struct error *err);
bool read_signal(const char *value, int *number, struct error *err);
bool read_format(const char *value, enum format *format, struct error *err);
bool read_format_from_ending(const char *path, enum format *format, struct error *err);
bool read_switch(const char *name, const char *value, bool *on, struct error *err);
bool read_period(const char *name, const char *value, int64_t *period_ns, struct error *err);
bool check_name(const char *value, struct error *err);

/* In option_paths.c: whether the pattern is sound and, with loop, gives each period a file of its own. */
bool option_check_path(const struct options *options, const struct file_option *file, struct error *err);
