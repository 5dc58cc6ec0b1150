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

/* The length in bytes of the longest prefix of text that fits into columns. */
static size_t fitting_bytes(const char *text, size_t bytes, size_t columns)
{
    size_t taken = 0;
    for (; taken < bytes && character_columns(text + taken) <= columns;
         taken += character_bytes(text + taken))
        columns -= character_columns(text + taken);
    return taken;
}

size_t columns_of(const char *text)
{
    size_t columns = 0;
    for (; *text; text += character_bytes(text))
        columns += character_columns(text);
    return columns;
}

static void append(struct text_line *line, const char *text, size_t bytes)
{
    char *end = line->text + line->bytes;
    memcpy(end, text, bytes);
    end[bytes] = '\0';
    line->columns += columns_of(text_printable(end));
    line->bytes += strlen(end);
}

void line_add_bytes(struct text_line *line, const char *text, size_t bytes, size_t columns)
{
    if (columns > LINE_COLUMNS - line->columns)
        columns = LINE_COLUMNS - line->columns;
    if (fitting_bytes(text, bytes, columns) >= bytes) {
        append(line, text, bytes);
        return;
    }
    size_t mark = columns < strlen(CUT_MARK) ? columns : strlen(CUT_MARK);
    append(line, text, fitting_bytes(text, bytes, columns - mark));
    append(line, CUT_MARK, mark);
}

void line_add_cut(struct text_line *line, const char *text, size_t columns)
{
    line_add_bytes(line, text, strlen(text), columns);
}

void line_add(struct text_line *line, const char *text)
{
    line_add_cut(line, text, LINE_COLUMNS);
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

void line_pad(struct text_line *line, size_t column)
{
    while (line->columns < column && line->columns < LINE_COLUMNS)
        append(line, " ", 1);
}
