/* The names of output files. In a pattern, %p stands for the pid, %t for the local time (20260131-235959) and
 * %% for a percent sign. With loop or trigger, %n stands for the number of the period or incident. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "output/format.h"

/* One file= option, or one -o flag. */
struct file_option {
    char *pattern;
    enum format format;
    bool is_stdout; /* the "-" of the command, which names no file; for `serve`, the HTTP response */
};

/* Checks the patterns, and sets the format of each file: to *format or, if format is NULL, by the file's
 * ending. Stdout has no ending and gets pprof. If loop_ns is not 0, each period must get a name of its own.
 */
bool file_options_resolve(struct file_option *files, size_t count, const enum format *format, int64_t loop_ns,
                          bool has_triggers, struct error *err);

/* Whether the pattern has %letter. */
bool file_pattern_has(const char *pattern, char letter);

/* Whether it has %t or %n, and so never replaces a file. */
bool file_pattern_makes_new_names(const char *pattern);

/* The pattern for a trigger's files: "a/b.pb.gz" becomes "a/b-%t-spike.pb.gz", and "a/%t.pb.gz" becomes
 * "a/%t-spike.pb.gz". With loop that is "a/spike-%t.pb.gz", which a glob for some periods does not match. The
 * caller frees it. NULL if memory is short. */
char *incident_file_pattern(const char *pattern, const char *trigger, bool has_loop);

/* Returns the path for a pattern without %n; the caller frees it. Returns NULL, with err set, for an unknown
 * % or if memory is short. */
char *file_pattern_expand(const char *pattern, pid_t pid, int64_t unix_ns, struct error *err);

/* Like file_pattern_expand, with this process's pid, and with number for the first %n. */
char *file_option_path(const struct file_option *file, uint64_t number, int64_t unix_ns, struct error *err);

/* A name with %t or %n is meant to be new, but it can recur: %t within a second or when summer time ends, and
 * %n with each recording. If such a pattern gave path, and "a/b.pb.gz" exists, this returns "a/b+1.pb.gz",
 * and so on. Otherwise it returns path. It takes over path, which may be NULL. NULL, with err set, if memory
 * is short. */
char *file_path_avoid_replacing(const char *pattern, char *path, struct error *err);
