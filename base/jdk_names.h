/* Tells the JDK's classes from all others by their names. */
#pragma once

#include <stdbool.h>

/* function is a name such as "java.lang.Thread.run". */
bool is_jdk_function(const char *function);
