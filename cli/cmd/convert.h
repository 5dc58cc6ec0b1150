/* Converts the compact profile that the agent sends into the formats that the user asked for. The JVM's user
 * controls those bytes, so each conversion runs in a child process, with limits, and a signal can stop it. */
#pragma once

#include "cli/args/arguments.h"

struct conversion {
    int source; /* the agent's file */
    size_t memlimit_bytes;
    uint32_t top;
    int64_t slower_than_ns;   /* 0 for the whole profile */
    struct terminal terminal; /* the one that a summary is for */
    bool stops_on_signal;     /* otherwise signals stay pending for the caller */
    /* Set by convert: */
    bool is_unreadable; /* the source cannot be parsed, so no other format can be made either */
    bool is_unmatched;  /* no request is that slow, which warning says */
    bool was_interrupted;
    bool lost_reader;     /* the output is a pipe that nobody reads any more */
    struct error warning; /* about the file that was written; empty if there is none */
};

/* Checks that source is no larger than the request's recording can be. If it is larger, returns false with
 * err set, and the caller must neither convert nor copy it. */
bool conversion_init(struct conversion *conversion, int source, const struct arguments *request,
                     struct error *err);

/* Writes to the open file out. Returns false, with the cause in err, on failure. Call signals_block first. */
bool convert(struct conversion *conversion, enum format format, int out, struct error *err);

/* The summary for conversion->terminal, safe to print. The caller frees it. NULL, with err set, on failure.
 */
char *convert_to_summary(struct conversion *conversion, struct error *err);
