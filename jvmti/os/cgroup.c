#include "jvmti/os/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static FILE *open_in(const char *folder, size_t folder_bytes, const char *name)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s/%s", (int)folder_bytes, folder, name);
    return fopen(path, "re");
}

/* Whether a list such as "cpu,cpuacct" names the cpu controller. Changes the list. */
static bool lists_cpu(char *list)
{
    while (list)
        if (strcmp(strsep(&list, ","), "cpu") == 0)
            return true;
    return false;
}

/* The lines are like "4:cpu,cpuacct:/docker/1f" for v1, and "0::/system.slice" for v2. Where both are
 * mounted, the cpu controller belongs to v1 if it is listed there. */
static bool read_name(const char *process_folder, char name[PATH_MAX], bool *is_v1)
{
    FILE *file = open_in(process_folder, strlen(process_folder), "cgroup");
    if (!file)
        return false;
    *name = '\0';
    *is_v1 = false;
    char line[PATH_MAX];
    while (!*is_v1 && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool is_v2 = *controllers == '\0';
        *is_v1 = lists_cpu(controllers);
        if (is_v2 || *is_v1)
            snprintf(name, PATH_MAX, "%s", rest);
    }
    fclose(file);
    return *name != '\0';
}

/* mountinfo writes a space as \040, and a backslash as \134. */
static void unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}

/* A line is like "37 36 0:33 ROOT MOUNT_POINT rw shared:9 - cgroup cgroup rw,cpu". ROOT is the cgroup that
 * appears at the mount point; in a container, that is often its own. */
static void use_mount_if_it_fits(struct cpu_cgroup *cgroup, char *line)
{
    char *tail = strstr(line, " - ");
    if (!tail)
        return;
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (strcmp(type, cgroup->is_v1 ? "cgroup" : "cgroup2") != 0 || (cgroup->is_v1 && !lists_cpu(tail)))
        return;
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *root = strsep(&line, " ");
    char *mount_point = strsep(&line, " ");
    if (!mount_point)
        return;
    unescape(root);
    unescape(mount_point);
    size_t root_bytes = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(cgroup->name, root, root_bytes) != 0)
        return;
    const char *below = cgroup->name + root_bytes;
    if ((*below && *below != '/') || starts_with(below, "/.."))
        return;
    if (strcmp(below, "/") == 0)
        below = "";
    if (strlen(mount_point) + strlen(below) >= sizeof cgroup->folder)
        return;
    stpcpy(stpcpy(cgroup->folder, mount_point), below);
    cgroup->mount_bytes = strlen(mount_point);
}

/* Takes the last mount that fits, since it may cover an earlier one. False if the file cannot be opened. */
static bool find_folder(struct cpu_cgroup *cgroup, const char *process_folder)
{
    *cgroup->folder = '\0';
    FILE *file = open_in(process_folder, strlen(process_folder), "mountinfo");
    if (!file)
        return false;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        use_mount_if_it_fits(cgroup, line);
    }
    fclose(file);
    return true;
}

/* Reads the numbers at the start of a file. One that is missing, or is a word such as "max", gives 0. */
static void read_numbers(FILE *file, long long *numbers, size_t count)
{
    char line[64];
    if (!file || !fgets(line, sizeof line, file))
        *line = '\0';
    char *rest = line;
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoll(rest, &rest, 10);
    if (file)
        fclose(file);
}

/* 0 if the cgroup has no limit. */
static uint64_t read_limit_millicpus(const struct cpu_cgroup *cgroup, size_t folder_bytes)
{
    enum { QUOTA, PERIOD };
    long long us[2];
    if (cgroup->is_v1) {
        read_numbers(open_in(cgroup->folder, folder_bytes, "cpu.cfs_quota_us"), &us[QUOTA], 1);
        read_numbers(open_in(cgroup->folder, folder_bytes, "cpu.cfs_period_us"), &us[PERIOD], 1);
    } else {
        read_numbers(open_in(cgroup->folder, folder_bytes, "cpu.max"), us, 2);
    }
    if (us[QUOTA] <= 0 || us[PERIOD] <= 0)
        return 0;
    return (uint64_t)us[QUOTA] * 1000 / (uint64_t)us[PERIOD];
}

/* Sets the three counters. False if they are not all there. */
static bool read_counters(const struct cpu_cgroup *cgroup, size_t folder_bytes, struct jvm_throttling *now)
{
    FILE *file = open_in(cgroup->folder, folder_bytes, "cpu.stat");
    if (!file)
        return false;
    int found = 0;
    char line[128];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        const char *key = strsep(&rest, " ");
        uint64_t value = rest ? strtoull(rest, NULL, 10) : 0;
        if (strcmp(key, "nr_periods") == 0)
            now->periods = value;
        else if (strcmp(key, "nr_throttled") == 0)
            now->throttled_periods = value;
        else if (strcmp(key, "throttled_time") == 0)
            now->throttled_ns = value;
        else if (strcmp(key, "throttled_usec") == 0)
            now->throttled_ns = value * NS_PER_US;
        else
            continue;
        found++;
    }
    fclose(file);
    return found == 3;
}

static void add_limit_if_any(struct cpu_cgroup *cgroup, size_t folder_bytes)
{
    struct cpu_limit limit = {.folder_bytes = folder_bytes,
                              .latest.limit_millicpus = read_limit_millicpus(cgroup, folder_bytes)};
    if (limit.latest.limit_millicpus == 0 || !read_counters(cgroup, folder_bytes, &limit.latest))
        return;
    if (cgroup->limit_count == 0)
        cgroup->totals.limit_millicpus = limit.latest.limit_millicpus;
    cgroup->limits[cgroup->limit_count++] = limit;
}

void cpu_cgroup_find_limits(struct cpu_cgroup *cgroup, const char *process_folder)
{
    char name[PATH_MAX];
    bool is_v1;
    if (!read_name(process_folder, name, &is_v1))
        return; /* perhaps for lack of descriptors, so the known limits stay */
    /* A host may have thousands of mounts, so they are read only for a new cgroup. */
    if (strcmp(name, cgroup->name) != 0) {
        memcpy(cgroup->name, name, sizeof name);
        cgroup->is_v1 = is_v1;
        if (!find_folder(cgroup, process_folder))
            *cgroup->name = '\0';
    }
    cgroup->limit_count = 0;
    cgroup->totals.limit_millicpus = 0;
    for (size_t bytes = strlen(cgroup->folder); bytes > 0 && bytes >= cgroup->mount_bytes; bytes--)
        if (cgroup->limit_count < MAX_CPU_LIMITS && (!cgroup->folder[bytes] || cgroup->folder[bytes] == '/'))
            add_limit_if_any(cgroup, bytes);
}

/* What the limit's counters have gained. Zeros if they cannot be read, or have begun anew. */
static struct jvm_throttling take_gain(const struct cpu_cgroup *cgroup, struct cpu_limit *limit)
{
    struct jvm_throttling before = limit->latest;
    struct jvm_throttling now = before;
    if (!read_counters(cgroup, limit->folder_bytes, &now))
        return (struct jvm_throttling){0};
    limit->latest = now;
    if (now.periods < before.periods || now.throttled_periods < before.throttled_periods ||
        now.throttled_ns < before.throttled_ns)
        return (struct jvm_throttling){0};
    return (struct jvm_throttling){
        .periods = now.periods - before.periods,
        .throttled_periods = now.throttled_periods - before.throttled_periods,
        .throttled_ns = now.throttled_ns - before.throttled_ns,
        .limit_millicpus = now.limit_millicpus,
    };
}

void cpu_cgroup_update(struct cpu_cgroup *cgroup)
{
    struct jvm_throttling most = {0};
    for (size_t i = 0; i < cgroup->limit_count; i++) {
        struct jvm_throttling gain = take_gain(cgroup, &cgroup->limits[i]);
        if (i == 0 || gain.throttled_ns > most.throttled_ns ||
            gain.throttled_periods > most.throttled_periods)
            most = gain;
    }
    cgroup->totals.periods += most.periods;
    cgroup->totals.throttled_periods += most.throttled_periods;
    cgroup->totals.throttled_ns += most.throttled_ns;
    if (most.throttled_periods > 0)
        cgroup->totals.limit_millicpus = most.limit_millicpus;
}
