/* What /proc tells of a process, which may be a JVM. Looking does not disturb it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct process {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t user;
    gid_t group;
    int folder; /* /proc/PID, which never comes to mean another process */
    int root;   /* its "/" */
    /* From what it has mapped: */
    char *libjvm;      /* the path; NULL if it is no JVM */
    char *perf_data;   /* the path of its hsperfdata file, or NULL */
    int glibc_minor;   /* the 17 of 2.17; 0 from 2.34 on, whose file's name does not tell */
    bool has_launcher; /* the JDK's own, and not a program that embeds the JVM */
    bool has_agent;
    bool is_musl;
    bool is_openj9;
};

/* Whatever the outcome, close it afterwards. */
bool process_open(struct process *process, pid_t pid, struct error *err);
void process_close(struct process *process);

/* A file of /proc/PID, as by read_and_close. */
char *process_read(const struct process *process, const char *name, size_t *length);

/* These ask anew each time. */
bool process_has_ended(const struct process *process);
bool process_is_stopped(const struct process *process);
bool process_catches(const struct process *process, int signal);
bool process_has_thread(const struct process *process, const char *name);
int64_t process_age_ns(const struct process *process);

bool process_signal(const struct process *process, int signal);
