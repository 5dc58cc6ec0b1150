#include "output/text/line_wrap.h"

#include "base/minmax.h"
#include "base/text.h"

enum { MIN_ROW_COLUMNS = 32 }; /* an indent is reduced to leave this much */

/* How good a place a byte is for the end of a row. */
enum break_quality {
    BREAK_IN_WORD,
    BREAK_IN_NAME, /* at a space in a pool's name, or after the arrow of "> Object.wait" */
    BREAK_AFTER_WORD,
    BREAK_AFTER_PART, /* as in "A.b:1 > C.d", "A.b:1  [pool]" and "saturated, starved" */
};

static enum text_style style_at(const struct text_line *line, size_t at)
{
    enum text_style style = STYLE_PLAIN;
    for (size_t i = 0; i < line->style_count && line->styles[i].offset <= at; i++)
        style = line->styles[i].style;
    return style;
}

static bool is_arrow(const char *text)
{
    return starts_with(text, "> ") || starts_with(text, "< ");
}

/* at is above 0. */
static enum break_quality quality_of_break(const struct text_line *line, size_t at)
{
    const char *text = line->text + at;
    if (text[0] != ' ' || text[-1] == ' ')
        return BREAK_IN_WORD;
    if (style_at(line, at - 1) == STYLE_POOL && style_at(line, at) == STYLE_POOL)
        return BREAK_IN_NAME;
    if (at >= 2 && text[-2] == ' ' && is_arrow(text - 1))
        return BREAK_IN_NAME;
    if (text[-1] == ',' || text[-1] == ';' || text[1] == ' ' || text[1] == '(' || is_arrow(text + 1))
        return BREAK_AFTER_PART;
    return BREAK_AFTER_WORD;
}

/* The last break of at least that quality which is after start and not after end, or 0. */
static size_t last_break(const struct text_line *line, size_t start, size_t end, enum break_quality quality)
{
    for (size_t at = end; at > start; at--)
        if (quality_of_break(line, at) >= quality)
            return at;
    return 0;
}

/* A row ends after a part if that leaves no more than MIN_ROW_COLUMNS unused, and else at the best place that
 * it has. The first row of a table holds as much of its last column as it can. */
static size_t end_of_row(const struct text_line *line, size_t start, size_t columns)
{
    size_t limit = start + bytes_in_columns(line->text + start, columns);
    if (limit == line->bytes)
        return limit;
    size_t earliest = max_u64(start, limit > MIN_ROW_COLUMNS ? limit - MIN_ROW_COLUMNS : 0);
    size_t end = last_break(line, max_u64(earliest, line->indent), limit, BREAK_AFTER_PART);
    if (end == 0)
        end = last_break(line, start, limit, BREAK_AFTER_WORD);
    if (end == 0)
        end = last_break(line, start, limit, BREAK_IN_NAME);
    return end > 0 ? end : limit;
}

struct wrapped_row line_first_row(const struct text_line *line, size_t columns)
{
    return (struct wrapped_row){.end = columns > 0 ? end_of_row(line, 0, columns) : line->bytes};
}

static size_t columns_until_break(const struct text_line *line, size_t start, enum break_quality quality)
{
    size_t end = start + 1;
    while (end < line->bytes && quality_of_break(line, end) < quality)
        end++;
    return columns_of_bytes(line->text + start, end - start);
}

/* The indent is reduced if a name would otherwise be broken. */
static size_t indent_of_row(const struct text_line *line, size_t start, size_t columns)
{
    size_t indent = line->indent > 0 ? line->indent : strspn(line->text, " ") + WRAP_INDENT;
    indent = min_u64(indent, max_u64(columns, MIN_ROW_COLUMNS + WRAP_INDENT) - MIN_ROW_COLUMNS);
    size_t needed = columns_until_break(line, start, BREAK_AFTER_WORD);
    if (needed > columns)
        needed = columns_until_break(line, start, BREAK_IN_NAME);
    return needed <= columns ? min_u64(indent, columns - needed) : indent;
}

bool line_next_row(const struct text_line *line, size_t columns, struct wrapped_row *row)
{
    size_t start = row->end + strspn(line->text + row->end, " ");
    if (start == line->bytes)
        return false;
    size_t indent = indent_of_row(line, start, columns);
    *row = (struct wrapped_row){indent, start, end_of_row(line, start, columns - indent)};
    return true;
}
