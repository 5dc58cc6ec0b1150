#include "cli/attach/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"
#include "base/text.h"
#include "cli/attach/credentials.h"
#include "cli/attach/mounts.h"
#include "cli/util/util.h"

/* Opens /proc/PID/name. Root in a container usually lacks CAP_SYS_PTRACE, and can then do that only as the
 * process's user. */
static int open_entry(const struct process *process, const char *name, int flags)
{
    int file = openat(process->folder, name, flags | O_CLOEXEC);
    struct error ignored;
    if (file < 0 && errno == EACCES && credentials_assume(process->user, process->group, &ignored)) {
        file = openat(process->folder, name, flags | O_CLOEXEC);
        int cause = errno;
        credentials_restore();
        errno = cause;
    }
    return file;
}

char *process_read(const struct process *process, const char *name, size_t *length)
{
    return read_and_close(open_entry(process, name, O_RDONLY), length);
}

char *process_read_link(const struct process *process, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(process->folder, name, target, sizeof target);
    struct error ignored;
    if (length < 0 && errno == EACCES && credentials_assume(process->user, process->group, &ignored)) {
        length = readlinkat(process->folder, name, target, sizeof target);
        credentials_restore();
    }
    return length > 0 ? xcheck(strndup(target, (size_t)length)) : NULL;
}

bool process_shares_path(const struct process *process, const char *path)
{
    if (!process->is_restricted)
        return true;
    char *theirs = process_read(process, "mountinfo", NULL);
    char *ours = read_and_close(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), NULL);
    bool same = mounts_agree(theirs, ours, path);
    free(theirs);
    free(ours);
    return same;
}

char *process_read_file(const struct process *process, const char *path, struct file_info *info)
{
    struct error ignored;
    if (!process_shares_path(process, path) || !credentials_assume(process->user, process->group, &ignored))
        return NULL;
    char *text = rootfs_read(process->root, path, info);
    credentials_restore();
    return text;
}

/* Returns the number in that column of a line of /proc/PID/status, or in the last column if the line has
 * fewer. Returns 0 if there is no such line. */
static uint64_t status_number(const char *status, const char *label, int column, int base)
{
    const char *line = status ? strstr(status, label) : NULL;
    char *end = line ? (char *)line + strlen(label) : NULL;
    uint64_t number = 0;
    for (; end && *end == '\t' && column >= 0; column--)
        number = strtoull(end, &end, base);
    return number;
}

static bool read_status(struct process *process, struct error *err)
{
    enum { EFFECTIVE = 1, INNERMOST = 32 };
    char *status = process_read(process, "status", NULL);
    pid_t tgid = (pid_t)status_number(status, "\nTgid:", 0, 10);
    pid_t own_pid = (pid_t)status_number(status, "\nNSpid:", INNERMOST, 10); /* from Linux 4.1 on */
    process->own_pid = own_pid ? own_pid : process->pid;
    process->user = (uid_t)status_number(status, "\nUid:", EFFECTIVE, 10);
    process->group = (gid_t)status_number(status, "\nGid:", EFFECTIVE, 10);
    free(status);
    if (tgid == 0 || process_has_ended(process))
        return fail(err, "there is no process %d; `wallprof list` shows the JVMs", process->pid);
    if (tgid != process->pid)
        return fail(err, "%d is a thread; give its process, %d", process->pid, tgid);
    return true;
}

static bool is_agent_file(const char *name)
{
    return fnmatch("libwallprof*.so", name, 0) == 0 || fnmatch("libwallprof*.so (deleted)", name, 0) == 0;
}

static void inspect_mapping(struct process *process, char *path)
{
    char *end = strstr(path, " (deleted)\n");
    if (!end)
        end = strchrnul(path, '\n');
    *end = '\0';
    const char *name = path_base_name(path);
    if (!process->libjvm && strcmp(name, "libjvm.so") == 0)
        process->libjvm = xcheck(strdup(path));
    const char *perf_data = strstr(path, "/hsperfdata_");
    if (!process->perf_data && perf_data && strtol(name, NULL, 10) == process->own_pid)
        process->perf_data = text_new("/tmp%s", perf_data);
    if (starts_with(name, "libc-2."))
        process->glibc_minor = (int)strtol(name + strlen("libc-2."), NULL, 10);
    process->has_agent |= is_agent_file(name);
    process->has_libjli |= strcmp(name, "libjli.so") == 0;
    process->is_musl |= starts_with(name, "ld-musl-") || strcmp(name, "libc.so") == 0;
    process->is_openj9 |= starts_with(name, "libj9vm");
}

static bool read_maps(struct process *process)
{
    process->root = open_entry(process, "root", O_PATH | O_DIRECTORY);
    int file = process->root < 0 ? -1 : open_entry(process, "maps", O_RDONLY);
    if (file < 0) {
        close_file(&process->root);
        return false;
    }
    FILE *maps = xcheck(fdopen(file, "r"));
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;)
        if (strchr(line, '/'))
            inspect_mapping(process, strchr(line, '/'));
    free(line);
    fclose(maps);
    process->is_jvm = process->libjvm != NULL;
    return true;
}

static char *read_program_name(const struct process *process)
{
    char *path = process_read_link(process, "exe");
    if (!path)
        path = process_read(process, "comm", NULL);
    if (!path)
        return xcheck(strdup("?"));
    const char *name = path_base_name(path);
    const char *end = find_suffix(name, " (deleted)");
    char *program = xcheck(strndup(name, end ? (size_t)(end - name) : strcspn(name, "\n")));
    free(path);
    return program;
}

/* Returns the path of the hsperfdata file with the process's pid and owner, or NULL. A file that is older
 * than the process was left by an earlier JVM, and is ignored. */
static char *find_perf_data(const struct process *process)
{
    struct error ignored;
    if (!credentials_assume(process->user, process->group, &ignored))
        return NULL;
    int64_t start_s = (clock_ns(CLOCK_REALTIME) - process_age_ns(process)) / NS_PER_S;
    char *pattern = text_new("/tmp/hsperfdata_*/%d", process->own_pid);
    char *path = NULL;
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; !path && i < found.gl_pathc; i++) {
        struct stat file;
        if (lstat(found.gl_pathv[i], &file) == 0 && file.st_uid == process->user && file.st_mtime >= start_s)
            path = xcheck(strdup(found.gl_pathv[i]));
    }
    globfree(&found);
    free(pattern);
    credentials_restore();
    return path;
}

/* Recognises a JVM whose maps we may not read, by the names of its threads. Early updates of JDK 8 do not
 * name their threads, so a program called "java" counts too. */
static bool inspect_restricted(struct process *process, struct error *err)
{
    process->is_restricted = true;
    process->root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process->root < 0)
        return fail_errno(err, "cannot open /");
    process->is_openj9 = process_find_thread(process, "Signal Reporter") != 0;
    process->is_jvm = process->is_openj9 || strcmp(process->program, "java") == 0 ||
                      process_find_thread(process, "VM Thread") != 0;
    if (process->is_jvm)
        process->perf_data = find_perf_data(process);
    return true;
}

bool process_open(struct process *process, pid_t pid, struct error *err)
{
    char *path = text_new("/proc/%d", pid);
    *process = (struct process){.pid = pid, .folder = open(path, O_DIRECTORY | O_CLOEXEC), .root = -1};
    free(path);
    if (!read_status(process, err))
        return false;
    if (geteuid() != 0 && geteuid() != process->user)
        return fail(err, "no permission: process %d belongs to user %u; run wallprof as that user or as root",
                    pid, process->user);
    if (geteuid() != 0 && getegid() != process->group)
        return fail(err, "no permission: process %d runs in group %u; run wallprof in that group or as root",
                    pid, process->group);
    process->program = read_program_name(process);
    if (read_maps(process))
        return true;
    if (errno != EACCES && errno != EPERM)
        return fail_errno(err, "cannot look into process %d", pid);
    return inspect_restricted(process, err);
}

void process_close(struct process *process)
{
    close_file(&process->folder);
    close_file(&process->root);
    free(process->libjvm);
    free(process->perf_data);
    free(process->program);
    free(process->foreign_sigquit_handler);
    process->libjvm = process->perf_data = process->program = process->foreign_sigquit_handler = NULL;
}

bool process_is_peer(const struct process *process, const struct ucred *peer)
{
    return peer->pid == process->pid || peer->pid == getpid();
}

/* Copies a stat file, from the field with that number in proc(5), into field. number is 3 or more. Gives ""
 * once the process is gone. */
static void read_stat(const struct process *process, const char *file, int number, char field[32])
{
    char *stat = process_read(process, file, NULL);
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int i = 2; at && i < number; i++)
        at = strchr(at + 1, ' ');
    snprintf(field, 32, "%s", at ? at + 1 : "");
    free(stat);
}

bool process_has_ended(const struct process *process)
{
    char state[32];
    read_stat(process, "stat", 3, state);
    return !*state || *state == 'Z' || *state == 'X';
}

bool process_is_stopped(const struct process *process)
{
    char state[32];
    read_stat(process, "stat", 3, state);
    return *state == 'T' || *state == 't';
}

int64_t process_start_ns(const struct process *process, pid_t thread)
{
    char start_ticks[32];
    char *file = text_new("task/%d/stat", thread);
    read_stat(process, file, 22, start_ticks);
    free(file);
    return strtoll(start_ticks, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

int64_t process_age_ns(const struct process *process)
{
    return clock_ns(CLOCK_BOOTTIME) - process_start_ns(process, process->pid);
}

enum signal_handling process_handling_of(const struct process *process, int signal)
{
    char *status = process_read(process, "status", NULL);
    bool is_unknown = status && !strstr(status, "\nSigCgt:");
    uint64_t caught = status_number(status, "\nSigCgt:", 0, 16);
    free(status);
    if (is_unknown)
        return SIGNAL_UNKNOWN;
    return caught >> (signal - 1) & 1 ? SIGNAL_CAUGHT : SIGNAL_NOT_CAUGHT;
}

pid_t process_find_thread(const struct process *process, const char *name)
{
    int file = openat(process->folder, "task", O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return 0;
    DIR *tasks = xcheck(fdopendir(file));
    pid_t found = 0;
    for (const struct dirent *task; !found && (task = readdir(tasks));) {
        if (!is_number(task->d_name))
            continue;
        char *path = text_new("task/%s/comm", task->d_name);
        char *thread_name = process_read(process, path, NULL);
        if (thread_name && starts_with(thread_name, name))
            found = (pid_t)strtol(task->d_name, NULL, 10);
        free(thread_name);
        free(path);
    }
    closedir(tasks);
    return found;
}

int process_find_agent_file(const struct process *process)
{
    int folder = open_entry(process, "fd", O_DIRECTORY);
    if (folder < 0)
        return -1;
    DIR *files = xcheck(fdopendir(folder));
    int found = -1;
    for (const struct dirent *file; found < 0 && (file = readdir(files));) {
        char *link = text_new("fd/%s", file->d_name);
        char *target = process_read_link(process, link);
        if (target && is_agent_file(path_base_name(target)))
            found = (int)strtol(file->d_name, NULL, 10);
        free(target);
        free(link);
    }
    closedir(files);
    return found;
}

bool process_signal(const struct process *process, int signal)
{
    if (syscall(SYS_pidfd_send_signal, process->folder, signal, NULL, 0) == 0)
        return true;
    if (errno == ESRCH)
        return false;
    return kill(process->pid, signal) == 0; /* before Linux 5.1, or under seccomp */
}
