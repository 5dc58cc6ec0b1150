/* What the writer and the reader of pprof agree on. */
#pragma once

enum { PPROF_VERSION = 3 };

enum { PPROF_WORDS_PER_STEP = 3, PPROF_MAX_ID_BYTES = 16 }; /* in a Request of profile.proto */

/* The beginnings of the comments that the writer adds. */
#define PPROF_VERSION_COMMENT "wallprof format "
#define PPROF_LIMITS_COMMENT "beyond Pyroscope's default limits: "

/* Comments that carry fields for programs to read. Unlike our own protobuf field, they survive `go tool pprof
 * -proto`.
 */
#define PPROF_MAX_WEIGHT_COMMENT "wallprof max_weight="
#define PPROF_STATES_LEFT_OUT_COMMENT "wallprof states_left_out"
#define PPROF_KIND_COMMENT "wallprof next_comment=" /* and the number of an enum comment_kind */
