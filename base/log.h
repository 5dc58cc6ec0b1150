/* Where messages for the user go. Any thread may call these; none is signal-safe. */
#pragma once

#include "base/error.h"

/* Sends later messages to the end of the file at path, or to stderr if path is NULL. On failure the log stays
 * as it was. */
bool log_open(const char *path, struct error *err);

/* Like log_open, but keeps the earlier log open, so that log_end_trial can go back to it if the request that
 * named the new log fails. Only one thread at a time may use these two. */
bool log_begin_trial(const char *path, struct error *err);
void log_end_trial(bool keeps_new_log); /* does nothing if no trial has begun */

/* A message is dropped if stderr stays full, so that a pipe which nobody reads cannot stop the agent. After
 * this call, messages wait for the reader instead. It is for the command, before that starts any thread. */
void log_always_wait(void);

/* Writes "wallprof: ", the message and a newline in one write. Control characters other than a newline are
 * replaced, so callers pass users' text through text_printable only to keep it on one line. */
void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
