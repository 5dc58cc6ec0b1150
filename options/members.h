/* The values of one request to the agent. To add an option, add a member here and a row to options/table.c.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/idle_limits.h"
#include "base/trigger.h"
#include "options/file_pattern.h"

#define DEFAULT_NAME "default"

enum action { ACTION_START, ACTION_STOP, ACTION_DUMP, ACTION_STATUS };

enum { MAX_FILES = 16 };
enum { MAX_CONTEXT_OPTIONS = 8 };

/* Which of the files of loop and trigger are kept. 0 is no limit. */
struct retention {
    int64_t age_ns;
    uint64_t bytes;
};

/* The struct owns its strings. An option that has no default value is NULL or 0 unless it was given. */
struct options {
    char *text; /* the whole option string, as strict UTF-8 */
    enum action action;
    char *name;
    char *filter;
    char *skip;
    char *group;
    int64_t interval_ns;
    int64_t duration_ns; /* 0: until stop or exit */
    int64_t loop_ns;
    int64_t keep_ns;
    int64_t last_ns;
    struct trigger triggers[TRIGGER_KINDS];
    size_t trigger_count;
    struct retention retain[2]; /* an age and a size; see options_retention */
    size_t retain_count;
    struct file_option files[MAX_FILES];
    size_t file_count;  /* at least 1 for start; 0 for stop or dump means the files named at start */
    bool default_file;  /* a start named no file, so files has the default one */
    enum format format; /* the value of format=; writers use the format of each file_option instead */
    uint32_t top;       /* 0: the usual number of rows */
    char *app;
    bool threads;
    bool busy;
    char *focus;
    char *ignore;
    char *idle[MAX_IDLE_RULES];
    size_t idle_count;
    bool infer;
    char *context[MAX_CONTEXT_OPTIONS]; /* each is "path" or "mdc:KEY" */
    size_t context_count;
    bool owners;
    bool virtual;
    bool native;
    uint32_t depth;
    size_t memlimit_bytes;
    int signal; /* 0: the agent picks a free signal */
    char *log;
    char *reply;
};
