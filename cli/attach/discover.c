#include "cli/attach/discover.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/attach/agent_image.h"
#include "cli/attach/sigquit.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

void discover_jvms(void (*visit)(void *context, const struct process *, const struct jvm_info *),
                   void *context)
{
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        if (!is_number(entry->d_name))
            continue;
        struct process process;
        struct error ignored;
        if (process_open(&process, (pid_t)strtol(entry->d_name, NULL, 10), &ignored) && process.is_jvm) {
            struct jvm_info info = jvm_info_of(&process);
            visit(context, &process, &info);
            jvm_info_clear(&info);
        }
        process_close(&process);
    }
    if (all)
        closedir(all);
}

bool can_attach(const struct process *jvm, const struct jvm_info *info, struct error *err)
{
    if (jvm->is_openj9)
        return fail(err, "process %d is an OpenJ9 JVM; wallprof needs HotSpot", jvm->pid);
    if (!jvm->has_agent && jvm->glibc_minor && jvm->glibc_minor < agent_image_glibc_minor())
        return fail(err,
                    "JVM %d runs on glibc 2.%d, and this build of wallprof needs 2.%d; use the one from "
                    "`make dist`, which needs 2.17 at most",
                    jvm->pid, jvm->glibc_minor, agent_image_glibc_minor());
    if (!process_shares_path(jvm, "/tmp"))
        return fail(err,
                    "JVM %d has a /tmp of its own, and Linux denies this user access to it, as it does if a "
                    "process has a capability; run wallprof as root with CAP_SYS_PTRACE",
                    jvm->pid);
    if (info->refuses_attach)
        return fail(
            err,
            "JVM %d has attaching turned off by -XX:+DisableAttachMechanism; restart it without that, "
            "or under `wallprof record -- java ...`",
            jvm->pid);
    return true;
}

struct name_search {
    const char *name;
    pid_t pid;
    int count;
    int unknown_count; /* JVMs whose main class is unknown */
    char pids[200];
};

static void match_name(void *context, const struct process *jvm, const struct jvm_info *info)
{
    struct name_search *search = context;
    search->unknown_count += !info->main;
    if (!jvm_info_has_name(info, search->name))
        return;
    size_t used = strlen(search->pids);
    snprintf(search->pids + used, sizeof search->pids - used, "%s%d", used ? ", " : "", jvm->pid);
    search->pid = jvm->pid;
    search->count++;
}

static bool resolve_target(const char *target, pid_t *pid, struct error *err)
{
    if (is_number(target)) {
        long number = strtol(target, NULL, 10);
        if (number > INT_MAX)
            return fail(err, "there is no process %.40s; `wallprof list` shows the JVMs", target);
        *pid = (pid_t)number;
        return true;
    }
    struct name_search search = {.name = target};
    discover_jvms(match_name, &search);
    *pid = search.pid;
    if (search.count > 1)
        return fail(err, "%d JVMs run '%.200s'; give one of their pids: %s", search.count, target,
                    search.pids);
    if (search.count == 0 && search.unknown_count > 0)
        return fail(
            err,
            "no JVM that you may attach to runs '%.200s', as far as can be seen: the main class of %d "
            "is unknown; give a pid from `wallprof list`",
            target, search.unknown_count);
    if (search.count == 0)
        return fail(err,
                    "no JVM that you may attach to runs '%.200s'; `wallprof list` shows those that you may",
                    target);
    return true;
}

/* Waits up to a second for a new process to load libjvm.so, so that `java ... & wallprof record $!` works. */
static bool open_jvm(pid_t pid, struct process *jvm, struct error *err)
{
    const int64_t startup_ns = NS_PER_S;
    int64_t deadline_ns = monotonic_ns() + startup_ns;
    while (process_open(jvm, pid, err)) {
        if (jvm->is_jvm)
            return true;
        if (process_age_ns(jvm) > startup_ns || monotonic_ns() > deadline_ns || !wait_briefly())
            return fail(err, "process %d is not a JVM; `wallprof list` shows those that are", pid);
        process_close(jvm);
    }
    return false;
}

bool discover_target(const char *target, struct process *jvm, struct error *err)
{
    *jvm = (struct process){.folder = -1, .root = -1};
    pid_t pid = 0;
    if (!resolve_target(target, &pid, err) || !open_jvm(pid, jvm, err))
        return false;
    struct jvm_info info = jvm_info_of(jvm);
    bool ok = can_attach(jvm, &info, err);
    jvm_info_clear(&info);
    if (ok)
        jvm->foreign_sigquit_handler = sigquit_find_foreign_handler(jvm);
    return ok;
}
