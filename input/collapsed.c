/* For speed, each distinct frame is normalised only once, and the frames that a line shares with the previous
 * line are not looked up again. */
#include "input/collapsed.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "filter/pool_namer.h"
#include "input/collapsed_counts.h"
#include "input/reader/foreign_frame.h"

#define BLANKS " \t"
#define MAX_THREAD_NS (30 * 24 * 3600 * NS_PER_S) /* no profiler samples one thread for longer */

#define NO_COUNT                                                           \
    "it does not end in a space and a whole count, as in `main;work 12`; " \
    "the file is cut short, or is neither collapsed stacks nor pprof"

/* The frame that a word of the file stands for. The row's id equals the word's id in parser.words. */
struct word_frame {
    uint32_t id;
    uint32_t frame; /* for reader_push */
};

/* What a line's first word says, as in "[web-*]" or "[web-3 tid=12]". Texts are ids in parser.names. */
struct line_head {
    uint32_t word;
    uint32_t pool;   /* NO_ID if the word is a frame */
    uint32_t thread; /* or NO_ID */
};

/* A frame of the previous line. */
struct previous_frame {
    const char *word;
    uint32_t stack; /* the stack that ends in this frame */
};

struct collapsed_parser {
    struct reader *reader;
    bool has_pools;
    bool has_two_columns;
    uint64_t counts_in_tick; /* 1, or the interval if the counts are nanoseconds */
    struct pool_namer *namer;
    struct string_table words, names;
    struct intern_table frames, heads;
    struct previous_frame *previous; /* MAX_FRAMES of them */
    size_t previous_count;
};

/* async-profiler can put the scheduling policy and the CPU before the thread, as in
 * "[CPU-3];[SCHED_OTHER];[web-1 tid=12];...". Returns the length of those words. A CPU that no thread follows
 * stays, since it may be the name of one of our threads. */
static size_t length_before_thread(const char *line)
{
    const char *at = line;
    if (starts_with(at, "[CPU-") && starts_with(at + 5 + strspn(at + 5, DIGITS), "];["))
        at = strchr(at, ';') + 1;
    if (starts_with(at, "[SCHED_") &&
        starts_with(at + 7 + strspn(at + 7, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), "];"))
        return (size_t)(strchr(at, ';') + 1 - line);
    return at > line && memmem(at, strcspn(at, ";\r\n"), "tid=", 4) ? (size_t)(at - line) : 0;
}

/* A bracketed first word is a pool only if every line has one. Other tools begin some of their stacks with a
 * frame such as "[unknown]". */
static bool all_begin_with_bracket(const char *text)
{
    for (const char *line = text; *line; line += strspn(line, "\r\n")) {
        line = collapsed_skip_margin(line);
        line += length_before_thread(line);
        size_t length = strcspn(line, "\r\n");
        if (length > 0 && *line != '[' && !collapsed_is_comment(line))
            return false;
        line += length;
    }
    return true;
}

static bool parse_head(struct collapsed_parser *parser, const char *word, struct line_head *head)
{
    char *text = text_from_java(word, strlen(word));
    if (!text)
        return false;
    struct mem_budget budget = reader_budget(parser->reader);
    char *last = text + strlen(text) - 1;
    char *thread = foreign_thread_name(text);
    bool ok = true;
    if (thread) {
        char *pool = pool_namer_name(parser->namer, thread);
        head->pool = pool ? strings_intern(&parser->names, pool, budget) : NO_ID;
        head->thread = strings_intern(&parser->names, thread, budget);
        ok = head->pool != NO_ID && head->thread != NO_ID;
        free(pool);
    } else if (parser->has_pools && *last == ']') {
        *last = '\0';
        head->pool = strings_intern(&parser->names, text + 1, budget);
        ok = head->pool != NO_ID;
    }
    free(text);
    return ok;
}

static bool find_head(struct collapsed_parser *parser, const char *word, struct line_head *head)
{
    struct mem_budget budget = reader_budget(parser->reader);
    head->word = strings_intern(&parser->names, word, budget);
    uint32_t id = table_find(&parser->heads, head);
    if (id == NO_ID && head->word != NO_ID && parse_head(parser, word, head))
        id = table_intern(&parser->heads, head, budget);
    if (id == NO_ID)
        return reader_fail_full(parser->reader);
    *head = *(const struct line_head *)table_row(&parser->heads, id);
    return true;
}

static bool push_word(struct collapsed_parser *parser, uint32_t *stack, const char *word)
{
    struct reader *reader = parser->reader;
    struct word_frame row = {strings_intern(&parser->words, word, reader_budget(reader)), NO_ID};
    if (row.id < parser->frames.count)
        return reader_push(reader, stack, NULL,
                           &((struct word_frame *)table_row(&parser->frames, row.id))->frame);
    char *name = row.id == NO_ID ? NULL : text_from_java(word, strlen(word));
    if (!name)
        return reader_fail_full(reader);
    struct profile_frame frame = foreign_frame_parse(name, reader->native_stacks != NULL);
    bool pushed = reader_push(reader, stack, &frame, &row.frame);
    free(name);
    if (!pushed)
        return false;
    if (table_intern(&parser->frames, &row, reader_budget(reader)) == NO_ID)
        return reader_fail_full(reader);
    return true;
}

/* Pushes the frames of words, which begin at that depth. */
static bool push_words(struct collapsed_parser *parser, uint32_t *stack, size_t depth, char *const *words,
                       size_t count)
{
    size_t i = 0;
    for (; i < count && depth < parser->previous_count && strcmp(words[i], parser->previous[depth].word) == 0;
         i++)
        *stack = parser->previous[depth++].stack;
    /* Overlapping the cache misses saves about a tenth of the time of reading a file with many frames. */
    strings_prefetch(&parser->words, words + i, count - i);
    for (; i < count; i++) {
        if (!push_word(parser, stack, words[i]))
            return false;
        parser->previous[depth++] = (struct previous_frame){words[i], *stack};
        parser->previous_count = depth;
    }
    return true;
}

static bool add_stack(struct collapsed_parser *parser, char *frames, uint64_t ticks)
{
    struct line_head head = {.word = NO_ID, .pool = NO_ID, .thread = NO_ID};
    uint32_t stack = STACK_ROOT;
    char *words[STRINGS_BATCH];
    size_t depth = 0, count = 0;
    for (char *remaining = frames; remaining;) {
        char *word = strsep(&remaining, ";");
        if (word == frames && *word == '[' && !find_head(parser, word, &head))
            return false;
        if (*word && (word != frames || head.pool == NO_ID))
            words[count++] = word;
        if (remaining && count < STRINGS_BATCH)
            continue;
        if (!push_words(parser, &stack, depth, words, count))
            return false;
        depth += count;
        count = 0;
    }
    if (head.thread != NO_ID &&
        ticks > (uint64_t)(MAX_THREAD_NS / parser->reader->profile->times.interval_ns))
        return reader_fail(parser->reader,
                           "one thread has over 30 days of samples, so the counts are no samples; "
                           "if they are async-profiler's totals, record without --total");
    struct profile_labels labels = {
        .pool = head.pool == NO_ID ? UNNAMED_POOL : strings_text(&parser->names, head.pool),
        .thread = head.thread == NO_ID ? NULL : strings_text(&parser->names, head.thread),
    };
    reader_infer_state(parser->reader, &labels, stack);
    uint32_t sample;
    return reader_add(parser->reader, &labels, stack, ticks, &sample);
}

static char *trim_end(const char *line, char *end)
{
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return end;
}

/* Reads the count, which may be written as "12.0". */
static bool parse_count(struct reader *reader, const char *word, uint64_t *count)
{
    size_t digits = strspn(word, DIGITS);
    const char *rest = word + digits;
    if (digits > 0 && *rest == '.')
        rest += 1 + strspn(rest + 1, "0");
    if (digits > 0 && *rest == '\0') {
        *count = strtoull(word, NULL, 10); /* saturates */
        return true;
    }
    if (!strpbrk(word, DIGITS) || word[strspn(word, DIGITS ".eE+-")] != '\0' || !strchr(DIGITS ".-", *word))
        return reader_fail(reader, NO_COUNT);
    if (*word == '-')
        return reader_fail(reader, "the count %.40s is negative; give a profile, not the difference of two",
                           word);
    return reader_fail(reader,
                       "the count %.40s is not a whole number of samples; scale the counts to whole "
                       "numbers, and give the time that 1 stands for with --interval",
                       word);
}

static bool parse_line(struct collapsed_parser *parser, char *line, char *end)
{
    char *frames = line + (collapsed_skip_margin(line) - line);
    end = trim_end(frames, end);
    if (end == frames || collapsed_is_comment(frames))
        return true;
    if (parser->has_two_columns)
        return reader_fail(parser->reader, "every line has two counts, as for a differential flame graph; "
                                           "give the two original profiles to `wallprof diff`");
    char *word = frames + (collapsed_last_word(frames, end) - frames);
    if (word == line || !strchr(BLANKS, word[-1]))
        return reader_fail(parser->reader, NO_COUNT);
    uint64_t count = 0;
    if (!parse_count(parser->reader, word, &count))
        return false;
    trim_end(frames, word);
    if (count == 0)
        return true;
    return add_stack(parser, frames + length_before_thread(frames), count / parser->counts_in_tick);
}

/* If the counts are nanoseconds, makes the interval one that divides them all. */
static bool choose_unit(struct collapsed_parser *parser, int64_t common_ns)
{
    parser->counts_in_tick = 1;
    if (common_ns == 0)
        return true;
    struct reader *reader = parser->reader;
    struct profile_times times = profile_times(reader->profile);
    times.interval_ns = common_interval(times.interval_ns, common_ns);
    profile_set_times(reader->profile, &times);
    parser->counts_in_tick = (uint64_t)times.interval_ns;
    return reader_note(reader, "every count is a multiple of 100,000, so the counts are read as nanoseconds, "
                               "as async-profiler's --total writes them");
}

static bool parse_lines(struct collapsed_parser *parser)
{
    struct reader *reader = parser->reader;
    const char *last = reader->bytes + reader->length;
    for (char *line = reader->bytes, *next; line < last; line = next, reader->position++) {
        char *end = line + strcspn(line, "\r\n");
        if (end < last && *end == '\0')
            return reader_fail(reader, "it has a NUL byte; the file is corrupt, or is not text");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        if (!parse_line(parser, line, end))
            return false;
    }
    return true;
}

bool reader_parse_collapsed(struct reader *reader)
{
    reader->unit = "line";
    reader->position = 1;
    if (!reader_expect_foreign(reader))
        return false;
    struct count_survey counts = collapsed_survey_counts(reader->bytes);
    struct collapsed_parser parser = {
        .reader = reader,
        .has_two_columns = counts.has_two_columns,
        .has_pools = all_begin_with_bracket(reader->bytes),
        .namer = pool_namer_new(NULL, reader->err),
        .words = strings_empty(),
        .names = strings_empty(),
        .frames = EMPTY_TABLE(struct word_frame, 1),
        .heads = EMPTY_TABLE(struct line_head, 1),
        .previous = calloc(MAX_FRAMES, sizeof(struct previous_frame)),
    };
    bool ok;
    if (parser.namer && parser.previous)
        ok = choose_unit(&parser, counts.common_ns) && parse_lines(&parser);
    else
        ok = reader_fail_full(reader);
    pool_namer_free(parser.namer);
    strings_clear(&parser.words);
    strings_clear(&parser.names);
    table_clear(&parser.frames);
    table_clear(&parser.heads);
    free(parser.previous);
    return ok;
}
