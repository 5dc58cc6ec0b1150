/* For speed, each distinct frame is normalised only once, and the frames that a line shares with the previous
 * line are not looked up again. */
#include "input/collapsed.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "filter/pool_namer.h"
#include "input/frame_normalize.h"

#define BOM "\xef\xbb\xbf"
#define BLANKS " \t"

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
    struct pool_namer *namer;
    struct string_table words, names;
    struct intern_table frames, heads;
    struct previous_frame *previous; /* MAX_FRAMES of them */
    size_t previous_count;
};

/* Files that are joined with cat have a BOM in the middle. */
static char *skip_margin(char *line)
{
    line += starts_with(line, BOM) ? strlen(BOM) : 0;
    return line + strspn(line, BLANKS);
}

static bool is_comment(const char *line)
{
    return line[0] == '#' && strchr(BLANKS "\r\n", line[1]);
}

/* A bracketed first word is a pool only if every line has one. Other tools begin some of their stacks with a
 * frame such as "[unknown]". */
static bool all_begin_with_bracket(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        line = skip_margin(line);
        size_t length = strcspn(line, "\r\n");
        if (length > 0 && *line != '[' && !is_comment(line))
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
    char *thread = frame_thread_name(text);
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
    frame_normalize(name);
    bool pushed = reader_push(reader, stack, &(struct profile_frame){name, "", 0}, &row.frame);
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

static bool parse_line(struct collapsed_parser *parser, char *line, char *end)
{
    char *frames = skip_margin(line);
    char *count = end = trim_end(frames, end);
    if (end == frames || is_comment(frames))
        return true;
    while (count > frames && count[-1] >= '0' && count[-1] <= '9')
        count--;
    if (count == end || count == line || !strchr(BLANKS, count[-1]))
        return reader_fail(parser->reader,
                           "it does not end in a space and a whole count, as in `main;work 12`; "
                           "the file is cut short, or is neither collapsed stacks nor pprof");
    uint64_t ticks = strtoull(count, NULL, 10); /* saturates */
    trim_end(frames, count);
    if (ticks == 0)
        return true;
    return add_stack(parser, frames, ticks);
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
    struct collapsed_parser parser = {
        .reader = reader,
        .has_pools = all_begin_with_bracket(reader->bytes),
        .namer = pool_namer_new(NULL, reader->err),
        .words = strings_empty(),
        .names = strings_empty(),
        .frames = EMPTY_TABLE(struct word_frame, 1),
        .heads = EMPTY_TABLE(struct line_head, 1),
        .previous = calloc(MAX_FRAMES, sizeof(struct previous_frame)),
    };
    bool ok = parser.namer && parser.previous ? parse_lines(&parser) : reader_fail_full(reader);
    pool_namer_free(parser.namer);
    strings_clear(&parser.words);
    strings_clear(&parser.names);
    table_clear(&parser.frames);
    table_clear(&parser.heads);
    free(parser.previous);
    return ok;
}
