/* Whose code a frame is, judged by its name. */
#pragma once

#include <stdbool.h>

/* In the order of how much a frame tells the application's author. */
enum origin {
    ORIGIN_SYNTHETIC, /* lambda classes, accessors, bracketed words: never named while there is a choice */
    ORIGIN_PROXY,     /* generated, but named after the method that was called */
    ORIGIN_JDK_IO,    /* the JDK's and libc's ways to wait, read and write */
    ORIGIN_NATIVE,
    ORIGIN_JDK,
    ORIGIN_LIBRARY,
    ORIGIN_APPLICATION,
};

enum origin origin_of(const char *function, const char *file);
bool is_native_frame(const char *function, const char *file);

/* Whether it is the frame from which a pool's thread runs one task after another. */
bool is_worker_loop(const char *function);

/* Plain words, such as "socket read", for well-known methods of the JDK. They are numbered from 1, and equal
 * words have equal numbers; 0 is none. */
unsigned plain_words_of(const char *function);
const char *plain_words_text(unsigned words);
