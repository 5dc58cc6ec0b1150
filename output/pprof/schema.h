/* What the writer and the reader of pprof agree on, and the limits of those who store it. */
#pragma once

#include "profile/profile.h"

enum { PPROF_VERSION = 3 };

/* The beginnings of the comments that the writer adds. */
#define PPROF_VERSION_COMMENT "wallprof format "
#define PPROF_LIMITS_COMMENT "beyond Pyroscope's default limits: "

/* Comments that carry fields for programs to read. Unlike our own protobuf field, they survive `go tool pprof
 * -proto`.
 */
#define PPROF_MAX_WEIGHT_COMMENT "wallprof max_weight="
#define PPROF_STATES_LEFT_OUT_COMMENT "wallprof states_left_out"
#define PPROF_KIND_COMMENT "wallprof next_comment=" /* and the number of an enum comment_kind */

/* Why Pyroscope, as it is set up by default, would refuse or cut the profile as pprof: a constant that begins
 * with PPROF_LIMITS_COMMENT and is a comment in the file too. NULL if it would not, or if memory is short.
 * Far from the limits it only estimates; near them it takes about half the time of a write. */
const char *pprof_beyond_limits(const struct profile *profile);
