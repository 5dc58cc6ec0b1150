#include "cli/args/command.h"

static bool takes_nothing(enum option_id id)
{
    (void)id;
    return false;
}

static bool takes_name_options(enum option_id id)
{
    return id == OPTION_FILTER || id == OPTION_SKIP || id == OPTION_GROUP || id == OPTION_THREADS;
}

/* clang-format off */
const struct command *const commands[] = {
    &(const struct command){
     "list", "", "Show the JVMs that you can attach to.",
     "Prints the pid, the Java version and the main class or jar of each.\n",
     run_list, .takes = takes_nothing},
    &(const struct command){
     "threads", "JVM [OPTION]...", "Show a JVM's thread pools, and which of them a filter matches.",
     "Nothing is sampled. Example:\n"
     "  wallprof threads 4242 --filter '^http-nio-.*-exec-'\n",
     run_threads, .takes = takes_name_options, .needs_jvm = true},
    &(const struct command){
     "record", "JVM [OPTION]...\n   or: wallprof record [OPTION]... -- java ARGUMENT...",
     "Record a running JVM, or launch one; write the profile here, and print its summary.",
     "A running JVM is recorded for " RECORD_DURATION " unless -d is given; Ctrl-C ends early and keeps the profile.\n"
     "A JVM that is launched is recorded until it exits. It gets your signals, and you get its exit code.\n"
     "The summary goes to stdout, unless -o - is given; for a JVM that is launched, it goes to stderr.\n"
     "Examples:\n"
     "  wallprof record 4242 -d 30s --filter '^http-nio-.*-exec-' -o app.html -o app.pb.gz\n"
     "  wallprof record app.jar --format collapsed -o - | grep Socket\n"
     "  wallprof record -o startup.pb.gz -- java -jar app.jar\n",
     run_record, .action = ACTION_START, .needs_jvm = true, .launches = true, .writes_here = true},
    &(const struct command){
     "start", "JVM [OPTION]...", "Begin a recording that goes on after this command has ended.",
     "Without -o, the profile stays in the JVM until you fetch it with dump or stop. With -o, the JVM\n"
     "itself writes it, in its own file system, when the recording ends. Example:\n"
     "  wallprof start 4242 --filter '^kafka-'\n",
     run_request, .action = ACTION_START, .needs_jvm = true},
    &(const struct command){
     "status", "JVM [OPTION]...", "Report on the recording.",
     "Prints its options, threads, length, the part without a stack, its memory and the sampler's CPU.\n",
     run_request, .action = ACTION_STATUS, .needs_jvm = true},
    &(const struct command){
     "dump", "JVM [OPTION]...", "Write what has been recorded so far, and go on.",
     "Without -o, the files that were named at the start are written, if there are any. Examples:\n"
     "  wallprof dump 4242 -o so-far.html\n"
     "  wallprof dump 4242 --format summary -o -\n",
     run_request, .action = ACTION_DUMP, .needs_jvm = true, .writes_here = true},
    &(const struct command){
     "stop", "JVM [OPTION]...", "End the recording and write it.",
     "Without -o, the files that were named at the start are written, if there are any. Example:\n"
     "  wallprof stop 4242 -o app.pb.gz\n",
     run_request, .action = ACTION_STOP, .needs_jvm = true, .writes_here = true},
    &report_command,
    &diff_command,
    &serve_command,
    NULL,
};
/* clang-format on */

bool command_takes(const struct command *command, enum option_id id)
{
    if (command->flags)
        return false;
    if (command->takes)
        return command->takes(id);
    return option_table[id].kind != VALUE_NONE && (option_table[id].actions & ACTION_BIT(command->action));
}
