#include "output/text/text_out.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "output/text/line_wrap.h"
#include "output/text/number_text.h"
#include "profile/model.h"
#include "profile/time/gaps.h"

enum { FILE_TABLE_COLUMNS = 120, POOL_LINES = 7, FIRST_CAPACITY = 4096 };

static bool keep(struct text_out *out, const char *text, size_t bytes)
{
    size_t needed = out->length + bytes + 1;
    if (needed > out->capacity) {
        size_t capacity = max_u64(needed + needed / 4, FIRST_CAPACITY);
        char *larger = realloc(out->text, capacity);
        if (!larger)
            return no_memory();
        out->text = larger;
        out->capacity = capacity;
    }
    memcpy(out->text + out->length, text, bytes);
    out->length += bytes;
    out->text[out->length] = '\0';
    return true;
}

static void put(struct text_out *out, const char *text, size_t bytes)
{
    if (!out->failed)
        out->failed = !(out->file ? put_bytes(out->file, text, bytes) : keep(out, text, bytes));
}

static void put_span(struct text_out *out, enum text_style style, const char *text, size_t bytes)
{
    bool is_coloured = out->terminal.has_colour && style != STYLE_PLAIN && bytes > 0;
    if (is_coloured)
        put(out, style_escape(style), strlen(style_escape(style)));
    put(out, text, bytes);
    if (is_coloured)
        put(out, style_escape(STYLE_PLAIN), strlen(style_escape(STYLE_PLAIN)));
}

static void put_row(struct text_out *out, const struct text_line *line, struct wrapped_row row)
{
    for (size_t i = 0; i < row.indent; i++)
        put(out, " ", 1);
    enum text_style style = STYLE_PLAIN;
    size_t start = row.start;
    for (size_t i = 0; i < line->style_count && line->styles[i].offset < row.end; i++) {
        size_t end = max_u64(line->styles[i].offset, start);
        put_span(out, style, line->text + start, end - start);
        style = line->styles[i].style;
        start = end;
    }
    put_span(out, style, line->text + start, row.end - start);
    put(out, "\n", 1);
}

void text_out_put_line(struct text_out *out, const struct text_line *line)
{
    static const char cut_message[] = "The rest is too long to show here.\n";
    out->lines++;
    if (out->max_bytes > 0 && out->length >= out->max_bytes) {
        if (!out->is_cut)
            put(out, cut_message, strlen(cut_message));
        out->is_cut = true;
        return;
    }
    struct wrapped_row row = line_first_row(line, out->terminal.columns);
    put_row(out, line, row);
    while (line_next_row(line, out->terminal.columns, &row))
        put_row(out, line, row);
}

void text_out_put_styled(struct text_out *out, enum text_style style, const char *text)
{
    struct text_line line = {0};
    line_add_styled(&line, style, text);
    text_out_put_line(out, &line);
}

void text_out_put(struct text_out *out, const char *text)
{
    text_out_put_styled(out, STYLE_PLAIN, text);
}

void text_out_put_note(struct text_out *out, const char *format, ...)
{
    char text[LINE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    struct text_line line = {.indent = strlen(PROFILE_NOTE)};
    line_add_styled(&line, STYLE_NOTE, PROFILE_NOTE);
    line_add(&line, text);
    text_out_put_line(out, &line);
}

static size_t screen_lines_of(const struct text_out *out)
{
    return out->screen_lines > 0 ? out->screen_lines : SCREEN_LINES;
}

/* A part of the usual screen, scaled to this one. */
static size_t scaled_lines(const struct text_out *out, size_t usual_lines)
{
    return usual_lines * screen_lines_of(out) / SCREEN_LINES;
}

void text_out_put_notes(struct text_out *out, const struct profile *profile, const char *prefix,
                        size_t screen_notes)
{
    bool is_screen = out->terminal.columns > 0 && out->top == 0;
    screen_notes = scaled_lines(out, screen_notes);
    size_t lines = out->lines;
    size_t count = 0;
    size_t left_out = 0;
    for (size_t i = 0; i < profile->comment_count; i++) {
        if (!starts_with(profile->comments[i].text, PROFILE_NOTE))
            continue;
        bool needs_room = out->max_bytes > 0 && out->length > out->max_bytes / 4; /* for the tables */
        if (count++ >= screen_notes && (is_screen || needs_room))
            left_out++;
        else
            text_out_put_note(out, "%s%s", prefix, profile->comments[i].text + strlen(PROFILE_NOTE));
    }
    if (left_out > 0)
        text_out_put_note(out, "%s%zu more; a text file or a pipe gets them all", prefix, left_out);
    out->lines = lines + min_u64(count, screen_notes + 1);
}

bool text_out_takes_row(const struct text_out *out, size_t rows, size_t lines)
{
    return out->top > 0 ? rows < out->top : lines <= screen_lines_of(out);
}

size_t text_out_pool_rows(const struct text_out *out, size_t count)
{
    if (out->top > 0)
        return min_u64(count, out->top);
    size_t lines = max_u64(scaled_lines(out, POOL_LINES), 2);
    return count <= lines ? count : lines - 1;
}

size_t text_out_table_columns(const struct text_out *out)
{
    return out->terminal.columns > 0 ? out->terminal.columns : FILE_TABLE_COLUMNS;
}

char *text_out_close(struct text_out *out)
{
    if (!out->failed)
        return out->text;
    free(out->text);
    return NULL;
}

/* The time is in UTC, since the JVM that writes a summary need not be in its reader's time zone. */
void line_add_clock_time(struct text_line *line, const struct profile *profile, uint64_t tick)
{
    int64_t unix_ns = profile_unix_ns(profile, tick);
    if (unix_ns <= 0)
        return;
    int64_t second_of_day = unix_ns / NS_PER_S % 86400;
    line_format(line, " (%02d:%02d:%02d.%d UTC)", (int)(second_of_day / 3600), (int)(second_of_day / 60 % 60),
                (int)(second_of_day % 60), (int)(unix_ns % NS_PER_S / (NS_PER_S / 10)));
}

void line_add_duration(struct text_line *line, const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    uint64_t ticks = profile_totals(profile).ticks;
    if (times.duration_ns <= 0 && ticks > 0)
        line_format(line, "%" PRIu64 " samples, no duration", ticks);
    else
        line_format(line, "%s at %s", number_text_of((double)times.duration_ns / NS_PER_S, 1, " s").text,
                    number_text_of_interval(times.interval_ns).text);
}

struct text_line pool_tag(const char *pool)
{
    struct text_line tag = {0};
    bool has_brackets = *pool == '[' && find_suffix(pool, "]");
    line_format(&tag, has_brackets ? "  %s" : "  [%s]", pool);
    return tag;
}

void text_out_put_cause(struct text_out *out, struct text_line *line, const char *site, const char *tag,
                        size_t tag_column)
{
    line_begin_last_column(line);
    line_add_styled(line, STYLE_STRONG, site);
    size_t columns = out->terminal.columns > 0 ? out->terminal.columns : SIZE_MAX;
    if (*tag && columns_of(tag) < columns)
        line_pad(line, min_u64(tag_column, columns - columns_of(tag)));
    line_add_styled(line, STYLE_POOL, tag);
    text_out_put_line(out, line);
}
