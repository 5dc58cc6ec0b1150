/* What /proc tells of a process, which may be a JVM. Looking does not disturb it. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#include "cli/attach/credentials.h"

struct process {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t user;
    gid_t group;
    int folder;    /* /proc/PID, which never comes to mean another process */
    int root;      /* its "/"; ours if it is restricted */
    char *program; /* the name of its executable, without the folder */
    /* Linux denies us its maps, root, environ and exe. It does so even for its own user if the process has a
     * capability or has changed its user. The fields below then come from its threads' names, or are 0. */
    bool is_restricted;
    bool is_jvm;
    char *libjvm;    /* the path, or NULL */
    char *perf_data; /* the path of its hsperfdata file, or NULL */
    int glibc_minor; /* the 17 of 2.17; 0 from 2.34 on, whose file's name does not tell */
    bool has_libjli; /* the library of the JDK's launchers, which Java agents load too */
    bool has_agent;
    bool is_musl;
    bool is_openj9;
    /* Set by find_target: a file whose code may have taken SIGQUIT from the JVM, or NULL. */
    char *sigquit_rival;
};

/* Whatever the outcome, close it afterwards. */
bool process_open(struct process *process, pid_t pid, struct error *err);
void process_close(struct process *process);

/* A file of /proc/PID, as by read_and_close. */
char *process_read(const struct process *process, const char *name, size_t *length);

/* The target of a link in /proc/PID, for the caller to free, or NULL. */
char *process_read_link(const struct process *process, const char *name);

/* A regular file at an absolute path in the process's file system, as by read_in_root. Root reads it as the
 * process's user, since the process chooses what is there. */
char *process_read_file(const struct process *process, const char *path, struct file_facts *facts);

/* Whether the path means the same below process->root as it does to the process. */
bool process_shares_path(const struct process *process, const char *path);

/* Whether the process is at the other end of a Unix socket. Also true where the kernel does not tell: gVisor
 * names the caller itself as every peer, which leaves the owner and mode of the socket's file as the check.
 */
bool process_is_peer(const struct process *process, const struct ucred *peer);

enum signal_handling { SIGNAL_NOT_CAUGHT, SIGNAL_CAUGHT, SIGNAL_UNKNOWN /* as under gVisor */ };

/* These ask anew each time. */
bool process_has_ended(const struct process *process);
bool process_is_stopped(const struct process *process);
enum signal_handling process_handling_of(const struct process *process, int signal);
pid_t process_find_thread(const struct process *process, const char *name); /* 0 if there is none */
int64_t process_start_ns(const struct process *process, pid_t thread);      /* on CLOCK_BOOTTIME */
int64_t process_age_ns(const struct process *process);

bool process_signal(const struct process *process, int signal);
