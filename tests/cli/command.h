/* Runs the command in the test's folder. */
#pragma once

#include "tests/jvm/harness/folded.h"
#include "tests/jvm/harness/jvm.h"
#include "tests/jvm/harness/runner.h"

struct outcome {
    int code;
    char *out;
    char *err;
};

/* The path of the command that is built with ASan and UBSan, quoted for the shell. */
char *command_path(void);

/* The path of the command that users get, for tests that the sanitizers cannot run under. */
char *plain_command_path(void);

/* Runs a whole shell command. */
struct outcome outcome_of(const char *format, ...) PRINTF_LIKE(1);

/* Runs wallprof with these arguments. It must exit with code. */
struct outcome wallprof(int code, const char *format, ...) PRINTF_LIKE(2);

/* The same, and it must print cause on stderr and nothing on stdout. */
void refused(int code, const char *cause, const char *format, ...) PRINTF_LIKE(3);

/* Starts wallprof, with its stderr joined to its stdout, and waits until it says that it is recording. */
struct child recording(const char *format, ...) PRINTF_LIKE(1);

/* Waits for a child, which must exit with code. Returns the rest of its output. */
char *ended(struct child *child, int code);

/* Reads a child's output up to a line that holds part, which it returns. */
char *await_line(struct child *child, const char *part);

/* A JVM with the parked threads worker-1 to worker-3. */
struct jvm *jvm_with_workers(const char *flags);

/* The same from a shell command that runs Console. If it prints a pid first, that goes to *pid. */
struct jvm *jvm_from_command(const char *command, pid_t *pid);

/* "java" and the class path, for the shell. */
char *java_command(void);

/* The file must hold the parked workers. Returns their ticks. */
int64_t worker_ticks(const char *path);

/* For workers that started during the recording, and so may also be seen on their way to the wait. */
int64_t parked_ticks(const char *path);

/* The folder must hold nothing of the command's. */
void expect_tidy(const char *folder);

/* Runs a shell command. If it fails, says that the test is skipped for want of something, and returns false.
 */
bool can_run(const char *probe, const char *want);

Suite *core_suite(void);
Suite *usage_suite(void);
Suite *report_suite(void);
Suite *ending_suite(void);
Suite *launch_suite(void);
Suite *refusals_suite(void);
Suite *isolation_suite(void);
Suite *serve_suite(void);
Suite *servers_suite(void);
Suite *diff_suite(void);
Suite *delivery_suite(void);
Suite *sigquit_suite(void);
Suite *naming_suite(void);
Suite *terminal_suite(void);
Suite *json_suite(void);
Suite *latency_suite(void);
Suite *top_suite(void);
Suite *triggers_suite(void);
