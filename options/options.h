/* A request to the agent, parsed from its option string. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "output/atomic_file.h"

#define DEFAULT_NAME "default"

enum action { ACTION_START, ACTION_STOP, ACTION_DUMP, ACTION_STATUS };

enum { MAX_FILES = 16, MAX_IDLE_PATTERNS = 64 };

struct file_option {
    char *pattern; /* for options_path */
    enum format format;
};

/* Strings are owned, and NULL where the option was not given. */
struct options {
    char *text; /* the whole option string, as strict UTF-8 */
    enum action action;
    char *name;
    char *filter;
    char *skip;
    char *group;
    int64_t interval_ns;
    int64_t duration_ns; /* 0: until stop or exit */
    int64_t loop_ns;     /* these three are 0 unless they are given */
    int64_t keep_ns;
    int64_t last_ns;
    struct file_option files[MAX_FILES];
    size_t file_count; /* at least 1 for start; 0 for stop or dump means the files named at start */
    bool default_file; /* a start that named none */
    bool threads;
    bool busy;
    char *idle[MAX_IDLE_PATTERNS];
    size_t idle_count;
    bool owners;
    bool virtual;
    bool native;
    uint32_t depth;
    size_t memlimit_bytes;
    int signal; /* 0: a free one */
    char *log;
    char *reply;
};

/* Fills options from text (NULL is empty), with the defaults for the rest. Checks all that needs no JVM and
 * no file system: regexes compile, and each option belongs to the action. Even on failure, options->reply
 * and options->log are set if text has them, and options must be cleared. */
bool options_parse(struct options *options, const char *text, struct error *err);

/* The same for a list of "name" and "name=value", each ended by a NUL, in which nothing is escaped. */
bool options_parse_list(struct options *options, const char *list, size_t length, struct error *err);

void options_clear(struct options *options);

/* As profile_file_path, with %n as number. */
char *options_path(const struct file_option *file, uint64_t number, int64_t unix_ns, struct error *err);

/* Equal for options that need the same sampler, and otherwise only by chance. */
uint64_t options_hash_of_sampling(const struct options *options);
