/* What /proc tells about a process, which may be a JVM. Reading it does not disturb the process. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#include "base/error.h"
#include "cli/attach/rootfs.h"

struct process {
    pid_t pid;
    pid_t own_pid; /* the pid in its own pid namespace */
    uid_t user;
    gid_t group;
    int folder;    /* /proc/PID; unlike the pid, this descriptor never refers to a later process */
    int root;      /* the process's "/", or ours if is_restricted */
    char *program; /* the name of its executable, without the folder */
    /* Linux denies us the process's maps, root, environ and exe. It does so even for the same user if the
     * process has a capability or has changed its user. The fields below then come from the names of its
     * threads, or are 0. */
    bool is_restricted;
    bool is_jvm;
    char *libjvm;    /* the path, or NULL */
    char *perf_data; /* the path of its hsperfdata file, or NULL */
    int glibc_minor; /* 17 for glibc 2.17; 0 from 2.34 on, where the file's name has no version */
    bool has_libjli; /* the library of the JDK's launchers, which Java agents load too */
    bool has_agent;
    bool is_musl;
    bool is_openj9;
    /* Set by discover_target: the name of a file whose code may have replaced the JVM's SIGQUIT handler, or
     * NULL. */
    char *foreign_sigquit_handler;
};

/* Call process_close afterwards, even on failure. */
bool process_open(struct process *process, pid_t pid, struct error *err);
void process_close(struct process *process);

/* Returns the content of /proc/PID/name, as read_and_close does. */
char *process_read(const struct process *process, const char *name, size_t *length);

/* Returns the target of a link in /proc/PID, for the caller to free, or NULL. */
char *process_read_link(const struct process *process, const char *name);

/* Returns the content of a regular file at an absolute path in the process's file system, as rootfs_read
 * does. Root reads it as the process's user, since that user controls what is there. */
char *process_read_file(const struct process *process, const char *path, struct file_info *info);

/* Whether path leads to the same file below process->root as it does for the process. */
bool process_shares_path(const struct process *process, const char *path);

/* Whether the process is at the other end of a Unix socket. Also true where the kernel does not tell: gVisor
 * reports the caller itself as every peer. The owner and mode of the socket's file are then the only check.
 */
bool process_is_peer(const struct process *process, const struct ucred *peer);

enum signal_handling { SIGNAL_NOT_CAUGHT, SIGNAL_CAUGHT, SIGNAL_UNKNOWN /* as under gVisor */ };

/* These functions read /proc again on each call. */
bool process_has_ended(const struct process *process);
bool process_is_stopped(const struct process *process);
enum signal_handling process_handling_of(const struct process *process, int signal);
pid_t process_find_thread(const struct process *process, const char *name); /* 0 if there is none */
int64_t process_start_ns(const struct process *process, pid_t thread);      /* on CLOCK_BOOTTIME */
int64_t process_age_ns(const struct process *process);

/* The process's descriptor for a file of the agent, which the agent keeps open on musl, or -1. */
int process_find_agent_file(const struct process *process);

bool process_signal(const struct process *process, int signal);
