#include "output/text/text_line.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

#define CUT_MARK "..."

static size_t character_bytes(const char *text)
{
    size_t bytes = 1;
    while (bytes < 4 && (text[bytes] & 0xc0) == 0x80)
        bytes++;
    return bytes;
}

/* wcwidth needs a locale. U+3000 to U+DFFF and most of what is beyond the BMP, which are the scripts of East
 * Asia and emoji, take two columns. */
static size_t character_columns(const char *text)
{
    unsigned char lead = (unsigned char)*text;
    return (lead >= 0xe3 && lead <= 0xed) || lead >= 0xf0 ? 2 : 1;
}

/* The bytes of the longest start of text that fits. */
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

struct text_line pool_tag(const char *pool, size_t columns)
{
    struct text_line tag = {0};
    bool bracketed = *pool == '[' && find_suffix(pool, "]");
    line_add(&tag, bracketed ? "  " : "  [");
    line_add_cut(&tag, pool, columns);
    line_add(&tag, bracketed ? "" : "]");
    return tag;
}

struct number_text number_text_of(double value, int decimals, const char *unit)
{
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = value * (double)scale + 0.5;
    uint64_t steps = scaled < 1e18 ? (uint64_t)scaled : UINT64_C(1000000000000000000);
    bool tiny = steps == 0 && value > 0;
    steps += tiny;
    struct number_text figure;
    snprintf(figure.text, sizeof figure.text, "%s%" PRIu64 "%s%.*" PRIu64 "%s", tiny ? "<" : "",
             steps / scale, decimals ? "." : "", decimals, steps % scale, unit);
    return figure;
}

struct number_text number_text_of_interval(int64_t interval_ns)
{
    int decimals = 3;
    for (int64_t step_ns = 10000; decimals > 0 && interval_ns % step_ns == 0; step_ns *= 10)
        decimals--;
    return number_text_of((double)interval_ns / NS_PER_MS, decimals, " ms");
}

void line_add_extent(struct text_line *line, const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    uint64_t ticks = profile_totals(profile).ticks;
    if (times.duration_ns <= 0 && ticks > 0)
        line_format(line, "%" PRIu64 " samples, no duration", ticks);
    else
        line_format(line, "%s at %s", number_text_of((double)times.duration_ns / NS_PER_S, 1, " s").text,
                    number_text_of_interval(times.interval_ns).text);
}
