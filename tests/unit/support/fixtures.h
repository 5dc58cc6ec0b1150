/* What the unit suites share. Each function fails the test if it cannot do its job. */
#pragma once

#include <string.h>

#include "output/atomic_file.h"
#include "tests/unit/support/suites.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define REPLACEMENT "\xef\xbf\xbd"

/* Check limits the size of a message, so only the start of text is shown. */
#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%.200s\" is not in \"%.1500s\"", part, text)

/* A fixture: the test runs in a new, empty directory. */
void enter_scratch_directory(void);
void leave_scratch_directory(void);
int count_files(void); /* in the current directory, hidden ones too */

/* The caller frees these. */
char *read_text(const char *path);
char *output_of(const char *command);
char *repeated(const char *part, size_t times, const char *end);
char *collapsed_text(const struct profile *profile);

/* Frees *text, and puts what was printed in its place. False, without failing the test, if memory is short.
 */
bool print_summary(const struct profile *profile, char **text);

struct profile *new_profile(size_t limit_bytes);

/* frames are root first, as in "main:3 work:17 wait". Each is in the file Main.java. */
uint32_t push_frames(struct profile *profile, const char *frames);
uint32_t push_function(struct profile *profile, uint32_t caller, const char *function);
void add_ticks(struct profile *profile, const char *pool, const char *thread, uint32_t stack, uint64_t ticks);

void assert_collapsed(const struct profile *profile, const char *expected);
