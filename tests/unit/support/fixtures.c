#include "tests/unit/support/fixtures.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/text/summary/summary.h"

#define SCRATCH_PATTERN "/tmp/wallprof-unit-XXXXXX"

static char scratch[sizeof SCRATCH_PATTERN];

void enter_scratch_directory(void)
{
    memcpy(scratch, SCRATCH_PATTERN, sizeof scratch);
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    ck_assert_int_eq(chdir(scratch), 0);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch_directory(void)
{
    ck_assert_int_eq(chdir("/"), 0);
    ck_assert_int_eq(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int count_files(void)
{
    DIR *directory = opendir(".");
    ck_assert_ptr_nonnull(directory);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 2;
}

static char *read_all(FILE *in)
{
    ck_assert_ptr_nonnull(in);
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', in) >= 0)
        return text;
    free(text);
    return strdup("");
}

char *read_text(const char *path)
{
    FILE *in = fopen(path, "r");
    char *text = read_all(in);
    fclose(in);
    return text;
}

char *output_of(const char *command)
{
    FILE *in = popen(command, "r"); /* NOLINT(cert-env33-c): the commands are the tests' own constants */
    char *text = read_all(in);
    ck_assert_msg(pclose(in) == 0, "%s failed: %.1500s", command, text);
    return text;
}

char *repeated(const char *part, size_t times, const char *end)
{
    char *text = malloc(strlen(part) * times + strlen(end) + 1);
    ck_assert_ptr_nonnull(text);
    char *out = text;
    for (size_t i = 0; i < times; i++)
        out = stpcpy(out, part);
    stpcpy(out, end);
    return text;
}

char *collapsed_text(const struct profile *profile)
{
    struct error err;
    ck_assert_msg(atomic_file_write_profile(profile, "out.collapsed", FORMAT_COLLAPSED, NULL, &err), "%s",
                  err.message);
    return read_text("out.collapsed");
}

bool print_summary(const struct profile *profile, char **text)
{
    free(*text);
    *text = summary_text(profile);
    if (*text)
        return true;
    *text = strdup("");
    return false;
}

struct profile *new_profile(size_t limit_bytes)
{
    struct error err;
    struct profile *profile = profile_new(limit_bytes, &err);
    ck_assert_ptr_nonnull(profile);
    return profile;
}

uint32_t push_frames(struct profile *profile, const char *frames)
{
    uint32_t stack = STACK_ROOT;
    char *copy = strdup(frames);
    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, " ");
        struct profile_frame frame = {.function = strsep(&line, ":"), .file = "Main.java"};
        frame.line = line ? (int32_t)strtol(line, NULL, 10) : 0;
        stack = profile_push(profile, stack, &frame);
    }
    free(copy);
    return stack;
}

uint32_t push_function(struct profile *profile, uint32_t caller, const char *function)
{
    return profile_push(profile, caller, &(struct profile_frame){function, "", 0});
}

void add_ticks(struct profile *profile, const char *pool, const char *thread, uint32_t stack, uint64_t ticks)
{
    profile_add(profile, &(struct profile_labels){.pool = pool, .thread = thread}, stack, ticks);
}

void assert_collapsed(const struct profile *profile, const char *expected)
{
    char *text = collapsed_text(profile);
    ck_assert_msg(strcmp(text, expected) == 0, "expected\n%.1500s\nbut got\n%.1500s", expected, text);
    free(text);
}
