/* Writes collapsed stacks: a line such as "[web-*];Thread.run;Orders.load 42" for each pool and stack. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

/* The lines are sorted by their text. False, with errno set, on failure. */
bool collapsed_write(const struct profile *profile, gzFile out);
