/* Migrates what pprof files of formats 1 and 2 say only in the words of their notes. */
#pragma once

#include "profile/profile.h"

/* Sets the fields of profile that the comment stands for, and returns the comment's kind. */
enum comment_kind pprof_migrate_note(struct profile *profile, const char *comment);
