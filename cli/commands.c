#include "cli/commands.h"

#include "cli/args/arguments.h"
#include "cli/cmd/diff.h"
#include "cli/cmd/list.h"
#include "cli/cmd/record.h"
#include "cli/cmd/report.h"
#include "cli/cmd/request.h"
#include "cli/cmd/threads.h"
#include "cli/cmd/top.h"
#include "cli/serve/serve.h"

/* clang-format off */
static const struct option_spec conversion_flags[] = {SLOWER_THAN_FLAG, {0}};

const struct command *const commands[] = {
    &(const struct command){
     .name = "list", .operands = "",
     .summary = "Show the JVMs that you can attach to.",
     .details =
     "Prints the pid, the Java version and the main class or jar of each.\n",
     .run = run_list},
    &(const struct command){
     .name = "threads", .operands = "JVM [OPTION]...",
     .summary = "Show a JVM's thread pools, and which of them a filter matches.",
     .details =
     "Nothing is sampled. Example:\n"
     "  wallprof threads 4242 --filter '^http-nio-.*-exec-'\n",
     .run = run_threads, .action = ACTION_START, .agent_options = TAKES_THREADS_OPTIONS,
     .sends_request = true, .needs_jvm = true},
    &(const struct command){
     .name = "record", .operands = "JVM [OPTION]...\n   or: wallprof record [OPTION]... -- java ARGUMENT...",
     .summary = "Record a running JVM, or launch one; write the profile here, and print its summary.",
     .details =
     "A running JVM is recorded for " RECORD_DURATION " unless -d is given; Ctrl-C ends early and keeps the profile.\n"
     "A JVM that is launched is recorded until it exits. It gets your signals, and you get its exit code.\n"
     "The summary goes to stdout, unless -o - is given; for a JVM that is launched, it goes to stderr.\n"
     "Examples:\n"
     "  wallprof record 4242 -d 30s --filter '^http-nio-.*-exec-' -o app.html -o app.pb.gz\n"
     "  wallprof record app.jar --format collapsed -o - | grep Socket\n"
     "  wallprof record -o startup.pb.gz -- java -jar app.jar\n",
     .run = run_record, .action = ACTION_START, .agent_options = TAKES_ACTION_OPTIONS,
     .sends_request = true, .needs_jvm = true, .launches = true, .writes_here = true, .flags = conversion_flags},
    &top_command,
    &(const struct command){
     .name = "start", .operands = "JVM [OPTION]...",
     .summary = "Begin a recording that goes on after this command has ended.",
     .details =
     "Without -o, the profile stays in the JVM until you fetch it with dump or stop. With -o, the JVM\n"
     "itself writes it, in its own file system, when the recording ends. With --trigger, it also writes\n"
     "a file for each incident. Examples:\n"
     "  wallprof start 4242 --filter '^kafka-'\n"
     "  wallprof start 4242 --trigger spike --trigger deadlock --retain 7d -o /var/log/app/%t.pb.gz\n",
     .run = run_request, .action = ACTION_START, .agent_options = TAKES_ACTION_OPTIONS,
     .sends_request = true, .needs_jvm = true},
    &(const struct command){
     .name = "status", .operands = "JVM [OPTION]...",
     .summary = "Report on the recording.",
     .details =
     "Prints its options, threads, length, the part without a stack, its memory and the sampler's CPU;\n"
     "and its triggers, with what has fired.\n",
     .run = run_request, .action = ACTION_STATUS, .agent_options = TAKES_ACTION_OPTIONS,
     .sends_request = true, .needs_jvm = true},
    &(const struct command){
     .name = "dump", .operands = "JVM [OPTION]...",
     .summary = "Write what has been recorded so far, and go on.",
     .details =
     "Without -o, the files that were named at the start are written, if there are any. Examples:\n"
     "  wallprof dump 4242 -o so-far.html\n"
     "  wallprof dump 4242 --format summary -o -\n",
     .run = run_request, .action = ACTION_DUMP, .agent_options = TAKES_ACTION_OPTIONS,
     .sends_request = true, .needs_jvm = true, .writes_here = true, .flags = conversion_flags},
    &(const struct command){
     .name = "stop", .operands = "JVM [OPTION]...",
     .summary = "End the recording and write it.",
     .details =
     "Without -o, the files that were named at the start are written, if there are any. Example:\n"
     "  wallprof stop 4242 -o app.pb.gz\n",
     .run = run_request, .action = ACTION_STOP, .agent_options = TAKES_ACTION_OPTIONS,
     .sends_request = true, .needs_jvm = true, .writes_here = true, .flags = conversion_flags},
    &report_command,
    &diff_command,
    &serve_command,
    NULL,
};
/* clang-format on */
