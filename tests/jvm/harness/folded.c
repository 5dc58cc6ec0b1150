#include "tests/jvm/harness/folded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct folded_line parse_line(char *line)
{
    char *stack = strchr(line, ';');
    char *space = strrchr(line, ' ');
    ck_assert_msg(line[0] == '[' && stack && stack[-1] == ']' && space > stack + 1, "bad line: %.500s", line);
    const char *cursor = space + 1;
    int64_t ticks = next_number(&cursor);
    ck_assert_msg(ticks > 0 && *cursor == '\0', "bad count: %.500s", line);

    stack[-1] = '\0';
    space[0] = ';';
    space[1] = '\0';
    return (struct folded_line){.owner = line + 1, .stack = stack, .ticks = ticks};
}

struct folded *folded_read(const char *path, int interval_ms)
{
    char *text = read_file(path);
    struct folded *profile = calloc(1, sizeof *profile);
    ck_assert_ptr_nonnull(profile);
    profile->interval_ns = interval_ms * NS_PER_MS;
    profile->count = (size_t)count_in(text, "\n");
    profile->lines = calloc(profile->count + 1, sizeof *profile->lines);
    ck_assert_ptr_nonnull(profile->lines);

    for (size_t i = 0; i < profile->count; i++)
        profile->lines[i] = parse_line(strsep(&text, "\n"));
    ck_assert_msg(*text == '\0', "%s ends in the middle of a line", path);
    return profile;
}

int64_t ticks_of(const struct folded *profile, const char *owner, const char *part)
{
    int64_t ticks = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct folded_line *line = &profile->lines[i];
        if ((!owner || strcmp(line->owner, owner) == 0) && (!part || strstr(line->stack, part)))
            ticks += line->ticks;
    }
    return ticks;
}

/* The file is sorted, so an owner's lines are together. */
static bool starts_owner(const struct folded *profile, size_t i)
{
    return i == 0 || strcmp(profile->lines[i - 1].owner, profile->lines[i].owner) != 0;
}

int owner_count(const struct folded *profile)
{
    int count = 0;
    for (size_t i = 0; i < profile->count; i++)
        count += starts_owner(profile, i);
    return count;
}

void expect_owners(const struct folded *profile, const char *owners)
{
    const char *actual = "";
    for (size_t i = 0; i < profile->count; i++) {
        if (starts_owner(profile, i))
            actual = text_of("%s%s[%s]", actual, i == 0 ? "" : " ", profile->lines[i].owner);
    }
    ck_assert_msg(strcmp(actual, owners) == 0, "the profile has %.1000s instead of %s", actual, owners);
}

void expect_always_in(const struct folded *profile, const char *owner, const char *part)
{
    ck_assert_msg(ticks_of(profile, owner, NULL) > 0, "[%s] has no time", owner);
    for (size_t i = 0; i < profile->count; i++) {
        const struct folded_line *line = &profile->lines[i];
        ck_assert_msg(strcmp(line->owner, owner) != 0 || strstr(line->stack, part),
                      "[%s] has %" PRId64 " ticks outside %s, in %.1500s", owner, line->ticks, part,
                      line->stack);
    }
}
