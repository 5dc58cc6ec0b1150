#include "input/collapsed_counts.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "input/reader/limits.h"

#define BOM "\xef\xbb\xbf"
#define BLANKS " \t"

enum { FINEST_INTERVAL_NS = 100000 };

const char *collapsed_skip_margin(const char *line)
{
    line += starts_with(line, BOM) ? strlen(BOM) : 0;
    return line + strspn(line, BLANKS);
}

bool collapsed_is_comment(const char *line)
{
    return line[0] == '#' && strchr(BLANKS "\r\n", line[1]);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

const char *collapsed_last_word(const char *line, const char *end)
{
    while (end > line && !is_blank(end[-1]))
        end--;
    return end;
}

/* Reads a whole number from the end of the line, and moves *end before it. -1 if there is none. */
static int64_t take_last_number(const char *line, const char **end)
{
    while (*end > line && is_blank((*end)[-1]))
        (*end)--;
    const char *word = collapsed_last_word(line, *end);
    size_t length = (size_t)(*end - word);
    *end = word;
    if (length == 0 || strspn(word, "0123456789") != length)
        return -1;
    return strtoll(word, NULL, 10); /* saturates */
}

struct count_survey collapsed_survey_counts(const char *text)
{
    bool has_lines = false, has_two_columns = true, are_times = true;
    int64_t common_ns = 0;
    for (const char *line = text; *line && (has_two_columns || are_times); line += strspn(line, "\r\n")) {
        line = collapsed_skip_margin(line);
        const char *line_end = line + strcspn(line, "\r\n");
        if (line_end > line && !collapsed_is_comment(line)) {
            const char *end = line_end;
            int64_t count = take_last_number(line, &end);
            has_lines = true;
            has_two_columns &= count >= 0 && take_last_number(line, &end) >= 0 && end > line;
            are_times &= count % FINEST_INTERVAL_NS == 0;
            if (count > 0)
                common_ns = common_interval(common_ns, count);
        }
        line = line_end;
    }
    return (struct count_survey){.has_two_columns = has_lines && has_two_columns,
                                 .common_ns = are_times ? common_ns : 0};
}
