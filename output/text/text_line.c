#include "output/text/text_line.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define CUT_MARK "..."

static size_t character_bytes(const char *text)
{
    size_t bytes = 1;
    while (bytes < 4 && (text[bytes] & 0xc0) == 0x80)
        bytes++;
    return bytes;
}

/* An estimate, since wcwidth needs a locale. U+3000 to U+DFFF (the scripts of East Asia) and most characters
 * beyond the BMP (such as emoji) take two columns. */
static size_t character_columns(const char *text)
{
    unsigned char lead = (unsigned char)*text;
    return (lead >= 0xe3 && lead <= 0xed) || lead >= 0xf0 ? 2 : 1;
}

size_t bytes_in_columns(const char *text, size_t columns)
{
    size_t taken = 0;
    for (; text[taken] && character_columns(text + taken) <= columns; taken += character_bytes(text + taken))
        columns -= character_columns(text + taken);
    return taken;
}

size_t columns_of_bytes(const char *text, size_t bytes)
{
    size_t columns = 0;
    for (size_t at = 0; at < bytes; at += character_bytes(text + at))
        columns += character_columns(text + at);
    return columns;
}

size_t columns_of(const char *text)
{
    return columns_of_bytes(text, strlen(text));
}

static void append(struct text_line *line, const char *text, size_t bytes)
{
    char *end = line->text + line->bytes;
    memcpy(end, text, bytes);
    end[bytes] = '\0';
    line->columns += columns_of(text_printable(end));
    line->bytes += strlen(end);
}

void line_add_bytes(struct text_line *line, const char *text, size_t bytes)
{
    const size_t limit = LINE_BYTES - strlen(CUT_MARK);
    if (line->is_cut)
        return;
    size_t fitting = limit - line->bytes;
    if (bytes <= fitting) {
        append(line, text, bytes);
        return;
    }
    while (fitting > 0 && (text[fitting] & 0xc0) == 0x80)
        fitting--;
    append(line, text, fitting);
    append(line, CUT_MARK, strlen(CUT_MARK));
    line->is_cut = true;
}

void line_add(struct text_line *line, const char *text)
{
    line_add_bytes(line, text, strlen(text));
}

void line_format(struct text_line *line, const char *format, ...)
{
    char text[sizeof line->text];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    line_add(line, text);
}

void line_set_style(struct text_line *line, enum text_style style)
{
    if (line->style_count > 0 && line->styles[line->style_count - 1].offset == line->bytes)
        line->style_count--;
    if (line->style_count == LINE_STYLES)
        return;
    if (line->style_count == LINE_STYLES - 1) /* it lasts for the rest of the line */
        style = STYLE_PLAIN;
    line->styles[line->style_count++] = (struct style_change){line->bytes, style};
}

void line_add_styled(struct text_line *line, enum text_style style, const char *text)
{
    line_set_style(line, style);
    line_add(line, text);
    line_set_style(line, STYLE_PLAIN);
}

void line_pad(struct text_line *line, size_t column)
{
    while (line->columns < column && !line->is_cut)
        line_add(line, " ");
}

void line_begin_last_column(struct text_line *line)
{
    line->indent = line->columns + WRAP_INDENT;
}
