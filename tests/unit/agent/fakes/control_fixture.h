/* The whole agent on the fake JVM, in real time, driven through its entry points. The JVM has two threads in
 * the pool "in-*" and one in "out-*". Check runs each test in a process of its own, so the agent starts out
 * new. */
#pragma once

#include "profile/profile.h"

int Agent_OnLoad(void *java_vm, char *text, void *reserved);
int Agent_OnAttach(void *java_vm, char *text, void *reserved);

/* A checked fixture. The test runs in a scratch directory, and the agent's log is the file "log" until a
 * start without log= succeeds. */
void control_fixture_open(void);

/* Unless the JVM has exited, checks that no recording, thread or file descriptor of the agent is left. */
void control_fixture_close(void);

/* Lets control_fixture_close accept so many more file descriptors. */
void allow_open_fds(size_t count);

/* Lets the fake JVM exit. */
void exit_jvm(void);

/* Attaches as jcmd does, and returns whether the agent accepted the request. */
bool attach_with(const char *options);

/* The reply to the last attach_with. */
const char *last_reply(void);

/* Each fails the test unless the request has that result and its reply contains part. */
void expect_done(const char *options, const char *part);
void expect_refused(const char *options, const char *part);

/* Waits until a recording that has started is at least this long. Its interval must be 1 ms. */
void record_for_ms(int ms);

/* Waits until the file exists and contains part. Sends no request, so only the agent's own threads act. */
void await_text(const char *path, const char *part);

/* Waits until the agent has no threads. */
void await_no_agent_threads(void);

/* Checks that each of so many threads has every tick of the profile. Frees the profile, and returns its
 * length. */
int64_t expect_whole_profile_ms(struct profile *profile, uint64_t threads);

/* The same for a pprof file. */
int64_t expect_whole_file_ms(const char *path, uint64_t threads);
