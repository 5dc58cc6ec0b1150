#include "output/text/line_wrap.h"

#include "base/minmax.h"
#include "base/text.h"

enum {
    AMPLE_ROW_COLUMNS = 50,  /* about one frame with its class and line */
    MAX_UNUSED_COLUMNS = 32, /* that a row leaves, so as to end after a part */
};

#define SKIPPED_FRAMES "> ..."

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

static bool follows(const struct text_line *line, size_t at, const char *text)
{
    return at >= strlen(text) && starts_with(line->text + at - strlen(text), text);
}

/* at is above 0. */
static enum break_quality quality_of_break(const struct text_line *line, size_t at)
{
    const char *text = line->text + at;
    if (text[0] != ' ' || text[-1] == ' ')
        return BREAK_IN_WORD;
    if (style_at(line, at - 1) == STYLE_POOL && style_at(line, at) == STYLE_POOL)
        return text[-1] == ',' ? BREAK_AFTER_WORD : BREAK_IN_NAME; /* a comma separates two pools */
    if (follows(line, at, " >") || follows(line, at, SKIPPED_FRAMES))
        return BREAK_IN_NAME;
    if (text[-1] == ',' || text[-1] == ';' || text[1] == ' ' || text[1] == '(')
        return BREAK_AFTER_PART;
    if (starts_with(text, " > ") || starts_with(text, " on "))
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

/* A row ends after a part if that leaves no more than MAX_UNUSED_COLUMNS, and else at the best place that
 * it has. */
static size_t end_of_row(const struct text_line *line, size_t start, size_t columns)
{
    size_t limit = start + bytes_in_columns(line->text + start, columns);
    if (limit == line->bytes)
        return limit;
    size_t earliest = max_u64(start, limit > MAX_UNUSED_COLUMNS ? limit - MAX_UNUSED_COLUMNS : 0);
    if (line->indent > WRAP_INDENT) /* the gaps between a table's columns are not the ends of parts */
        earliest = max_u64(earliest, line->indent - WRAP_INDENT - 1);
    size_t end = last_break(line, earliest, limit, BREAK_AFTER_PART);
    if (end == 0)
        end = last_break(line, start, limit, BREAK_AFTER_WORD);
    if (end == 0)
        end = last_break(line, start, limit, BREAK_IN_NAME);
    return end > 0 ? end : limit;
}

/* On a narrow terminal, the last column of a table is too narrow to wrap in. */
static size_t max_indent(size_t columns)
{
    return max_u64(columns * 3 / 8, columns > AMPLE_ROW_COLUMNS ? columns - AMPLE_ROW_COLUMNS : 0);
}

struct wrapped_row line_first_row(const struct text_line *line, size_t columns)
{
    if (columns == 0)
        return (struct wrapped_row){.end = line->bytes};
    /* A line that only adds to the one above it begins with spaces, and may move to the left. */
    size_t start = line->indent == 0 ? strspn(line->text, " ") : 0;
    size_t indent = min_u64(start, max_indent(columns) - WRAP_INDENT);
    return (struct wrapped_row){indent, start, end_of_row(line, start, columns - indent)};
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
    indent = min_u64(indent, max_indent(columns));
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
