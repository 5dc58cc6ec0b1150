/* Reads collapsed stacks. Each distinct spelling of a frame is cleaned once, and frames that a line shares
 * with the one before are not looked up. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "filter/pool_namer.h"
#include "input/frame_normalize.h"
#include "input/reader/reader.h"

#define BOM "\xef\xbb\xbf"
#define BLANKS " \t"

/* Of a frame. Its row is its id in parser.spellings. */
struct spelling {
    uint32_t id;
    uint32_t frame; /* for reader_push */
};

/* What a line's first word says. Texts are ids in parser.names. */
struct owner {
    uint32_t word;
    uint32_t pool;   /* NO_ID if the word is a frame */
    uint32_t thread; /* or NO_ID */
};

/* A frame of the line before. */
struct step {
    const char *word;
    uint32_t stack; /* up to and with it */
};

struct parser {
    struct reader *reader;
    bool has_pools;
    struct pool_namer *namer;
    struct string_table spellings, names;
    struct intern_table frames, owners;
    struct step *steps; /* room for MAX_FRAMES */
    size_t step_count;
};

/* Files that are joined with cat have a BOM in the middle. */
static char *skip_margin(char *line)
{
    line += starts_with(line, BOM) ? strlen(BOM) : 0;
    return line + strspn(line, BLANKS);
}

static bool is_remark(const char *line)
{
    return line[0] == '#' && strchr(BLANKS "\r\n", line[1]);
}

/* Other tools begin some stacks with a frame such as "[unknown]", but not all. */
static bool all_begin_with_bracket(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        line = skip_margin(line);
        size_t length = strcspn(line, "\r\n");
        if (length > 0 && *line != '[' && !is_remark(line))
            return false;
        line += length;
    }
    return true;
}

static bool interpret(struct parser *parser, const char *word, struct owner *owner)
{
    char *text = text_from_java(word, strlen(word));
    if (!text)
        return false;
    struct mem_budget room = reader_room(parser->reader);
    char *last = text + strlen(text) - 1;
    char *thread = thread_of_frame(text);
    bool good = true;
    if (thread) {
        char *pool = pool_namer_name(parser->namer, thread);
        owner->pool = pool ? strings_intern(&parser->names, pool, room) : NO_ID;
        owner->thread = strings_intern(&parser->names, thread, room);
        good = owner->pool != NO_ID && owner->thread != NO_ID;
        free(pool);
    } else if (parser->has_pools && *last == ']') {
        *last = '\0';
        owner->pool = strings_intern(&parser->names, text + 1, room);
        good = owner->pool != NO_ID;
    }
    free(text);
    return good;
}

static bool find_owner(struct parser *parser, const char *word, struct owner *owner)
{
    struct mem_budget room = reader_room(parser->reader);
    owner->word = strings_intern(&parser->names, word, room);
    uint32_t id = table_find(&parser->owners, owner);
    if (id == NO_ID && owner->word != NO_ID && interpret(parser, word, owner))
        id = table_intern(&parser->owners, owner, room);
    if (id == NO_ID)
        return reader_fail_full(parser->reader);
    *owner = *(const struct owner *)table_row(&parser->owners, id);
    return true;
}

static bool push_word(struct parser *parser, uint32_t *stack, const char *word)
{
    struct reader *reader = parser->reader;
    struct spelling spelling = {strings_intern(&parser->spellings, word, reader_room(reader)), NO_ID};
    if (spelling.id < parser->frames.count)
        return reader_push(reader, stack, NULL,
                           &((struct spelling *)table_row(&parser->frames, spelling.id))->frame);
    char *name = spelling.id == NO_ID ? NULL : text_from_java(word, strlen(word));
    if (!name)
        return reader_fail_full(reader);
    respell_frame(name);
    bool pushed = reader_push(reader, stack, &(struct profile_frame){name, "", 0}, &spelling.frame);
    free(name);
    return pushed && (table_intern(&parser->frames, &spelling, reader_room(reader)) != NO_ID ||
                      reader_fail_full(reader));
}

/* Pushes the frames of words, which begin at that depth. */
static bool push_words(struct parser *parser, uint32_t *stack, size_t depth, char *const *words, size_t count)
{
    size_t i = 0;
    for (; i < count && depth < parser->step_count && strcmp(words[i], parser->steps[depth].word) == 0; i++)
        *stack = parser->steps[depth++].stack;
    strings_prefetch(&parser->spellings, words + i, count - i);
    for (; i < count; i++) {
        if (!push_word(parser, stack, words[i]))
            return false;
        parser->steps[depth++] = (struct step){words[i], *stack};
        parser->step_count = depth;
    }
    return true;
}

static bool add_stack(struct parser *parser, char *frames, uint64_t ticks)
{
    struct owner owner = {NO_ID, NO_ID, NO_ID};
    uint32_t stack = STACK_ROOT;
    char *words[STRINGS_BATCH];
    size_t depth = 0, count = 0;
    for (char *rest = frames; rest;) {
        char *word = strsep(&rest, ";");
        if (word == frames && *word == '[' && !find_owner(parser, word, &owner))
            return false;
        if (*word && (word != frames || owner.pool == NO_ID))
            words[count++] = word;
        if (rest && count < STRINGS_BATCH)
            continue;
        if (!push_words(parser, &stack, depth, words, count))
            return false;
        depth += count;
        count = 0;
    }
    struct profile_labels labels = {
        .pool = owner.pool == NO_ID ? UNNAMED_POOL : strings_text(&parser->names, owner.pool),
        .thread = owner.thread == NO_ID ? NULL : strings_text(&parser->names, owner.thread),
    };
    reader_judge(parser->reader, &labels, stack);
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

static bool parse_line(struct parser *parser, char *line, char *end)
{
    char *frames = skip_margin(line);
    char *count = end = trim_end(frames, end);
    if (end == frames || is_remark(frames))
        return true;
    while (count > frames && count[-1] >= '0' && count[-1] <= '9')
        count--;
    if (count == end || count == line || !strchr(BLANKS, count[-1]))
        return reader_fail(parser->reader,
                           "it does not end in a space and a whole count, as in `main;work 12`; "
                           "the file is cut short, or is neither collapsed stacks nor pprof");
    uint64_t ticks = strtoull(count, NULL, 10); /* saturates */
    trim_end(frames, count);
    return ticks == 0 || add_stack(parser, frames, ticks);
}

static bool parse_lines(struct parser *parser)
{
    struct reader *reader = parser->reader;
    const char *last = reader->bytes + reader->length;
    for (char *line = reader->bytes, *next; line < last; line = next, reader->place++) {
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
    reader->place = 1;
    struct parser parser = {
        .reader = reader,
        .has_pools = all_begin_with_bracket(reader->bytes),
        .namer = pool_namer_new(NULL, reader->err),
        .spellings = strings_empty(),
        .names = strings_empty(),
        .frames = EMPTY_TABLE(struct spelling, 1),
        .owners = EMPTY_TABLE(struct owner, 1),
        .steps = calloc(MAX_FRAMES, sizeof(struct step)),
    };
    bool good = parser.namer && parser.steps ? parse_lines(&parser) : reader_fail_full(reader);
    pool_namer_free(parser.namer);
    strings_clear(&parser.spellings);
    strings_clear(&parser.names);
    table_clear(&parser.frames);
    table_clear(&parser.owners);
    free(parser.steps);
    return good;
}
