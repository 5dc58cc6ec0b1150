/* Parses the agent's options into a struct options, as the rows of options/table.c describe them. */
#pragma once

#include "base/error.h"
#include "options/members.h"

/* Fills options from an option string such as "start,filter=exec" (NULL is the empty string), and applies the
 * defaults. Checks everything that needs no JVM and no file system: that the regexes compile, for example,
 * and that the action takes each option. Even on failure, options->reply and options->log are set if text has
 * them, and the caller must call options_clear. */
bool options_parse(struct options *options, const char *text, struct error *err);

/* Like options_parse, for the list that the command sends: items "name" and "name=value", each ended by a
 * NUL. Nothing is escaped in a list, and "file=-" stands for the command's own output. */
bool options_parse_list(struct options *options, const char *list, size_t length, struct error *err);

void options_clear(struct options *options);

/* A hash of the options that are marked needs_own_sampler. Recordings with equal hashes can share a sampler.
 */
uint64_t options_hash_of_sampling(const struct options *options);
