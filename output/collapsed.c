/* The text can be thousands of times larger than the profile, so we never hold it in memory. A depth-first
 * walk of the call tree ranks the stacks by their text. The samples are then sorted by that rank, and each
 * line is built only while it is written. Working memory therefore grows with the number of samples, not with
 * the number of frames in them. */
#include "output/collapsed.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "profile/model.h"

/* A name as it appears in a line. No name contains a ';', so comparing lines word by word gives the same
 * order as comparing their text. */
struct word {
    uint32_t text;    /* an id in collapsed_writer.words, with a ';' at its end */
    uint32_t is_last; /* the word ends its line, so the ';' is left off */
};

struct collapsed_line {
    uint32_t label; /* an id in collapsed_writer.words */
    uint32_t stack;
    uint32_t rank; /* of the stack's text; stacks that differ only in line numbers have the same rank */
    uint64_t ticks;
};

/* A stack that the walk has yet to visit. A stack that has both samples and callees is visited twice, since
 * "a" and "a;" need not be neighbours in the sorted text. */
struct visit {
    uint32_t stack;
    bool is_last;    /* visit the stack as the end of lines, and not as a caller */
    bool ends_group; /* a group is a series of adjacent visits with the same text */
};

enum {
    HAS_LINES = 1,    /* a sample ends in the stack */
    HAS_BRANCHES = 2, /* the stack has callees in collapsed_writer.branches */
};

struct collapsed_writer {
    const struct profile *profile;
    struct string_table words;
    uint32_t *word_of_name;       /* indexed by the ids of call_tree.names */
    struct collapsed_line *lines; /* sorted by stack during the walk */
    size_t line_count;
    uint32_t *branches; /* the stacks whose id does not follow that of their caller, sorted by caller */
    size_t branch_count;
    uint8_t *flags;       /* indexed by stack */
    struct visit *visits; /* pending; the last is visited next */
    size_t visit_count;
    struct growable_array visit_array;
    struct word *path; /* one line's frames, leaf first */
};

/* Control characters and ';' in name are replaced. Returns an id in writer->words, or NO_ID. */
static uint32_t intern_word(struct collapsed_writer *writer, const char *before, const char *name,
                            const char *after)
{
    char *text = malloc(strlen(before) + strlen(name) + strlen(after) + 1);
    if (!text)
        return NO_ID;
    char *copy = stpcpy(text, before);
    stpcpy(copy, name);
    for (char *separator = text_printable(copy); (separator = strchr(separator, ';'));)
        *separator = '_';
    stpcpy(copy + strlen(copy), after);
    uint32_t id = strings_intern(&writer->words, text, NO_BUDGET);
    free(text);
    return id;
}

static bool collect_words(struct collapsed_writer *writer)
{
    const struct string_table *names = &writer->profile->tree.names;
    for (uint32_t name = 0; name < names->index.count; name++) {
        writer->word_of_name[name] = intern_word(writer, "", strings_text(names, name), ";");
        if (writer->word_of_name[name] == NO_ID)
            return false;
    }
    return true;
}

static bool collect_lines(struct collapsed_writer *writer)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_kept_sample(writer->profile, &cursor, &sample);) {
        const char *label = sample.labels.thread ? sample.labels.thread : sample.labels.pool;
        struct collapsed_line line = {
            .label = intern_word(writer, "[", label, "];"),
            .stack = sample.stack,
            .ticks = sample.ticks,
        };
        if (line.label == NO_ID)
            return false;
        writer->lines[writer->line_count++] = line;
        writer->flags[sample.stack] |= HAS_LINES;
    }
    return true;
}

static uint32_t caller_of(const struct collapsed_writer *writer, uint32_t stack)
{
    return node_at(writer->profile, stack)->parent;
}

static void collect_branches(struct collapsed_writer *writer)
{
    for (uint32_t stack = STACK_ROOT + 1; stack < writer->profile->tree.nodes.count; stack++) {
        if (caller_of(writer, stack) + 1 == stack)
            continue;
        writer->branches[writer->branch_count++] = stack;
        writer->flags[caller_of(writer, stack)] |= HAS_BRANCHES;
    }
}

static struct word leaf_word(const struct collapsed_writer *writer, uint32_t stack, bool is_last)
{
    const struct frame *frame = frame_at(writer->profile, node_at(writer->profile, stack)->frame);
    return (struct word){writer->word_of_name[frame->function], is_last};
}

static struct word label_word(const struct collapsed_line *line)
{
    return (struct word){line->label, line->stack == STACK_ROOT};
}

static size_t word_length(const struct collapsed_writer *writer, struct word word)
{
    return strings_length(&writer->words, word.text) - word.is_last;
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_words(const struct collapsed_writer *writer, struct word a, struct word b)
{
    if (a.text == b.text)
        return compare_numbers(b.is_last, a.is_last);
    size_t a_length = word_length(writer, a);
    size_t b_length = word_length(writer, b);
    int order = memcmp(strings_text(&writer->words, a.text), strings_text(&writer->words, b.text),
                       a_length < b_length ? a_length : b_length);
    return order != 0 ? order : compare_numbers(a_length, b_length);
}

static int compare_callers(const void *left, const void *right, void *writer)
{
    return compare_numbers(caller_of(writer, *(const uint32_t *)left),
                           caller_of(writer, *(const uint32_t *)right));
}

static int compare_stacks(const void *left, const void *right)
{
    return compare_numbers(((const struct collapsed_line *)left)->stack,
                           ((const struct collapsed_line *)right)->stack);
}

/* Sorts in reverse, since the last visit is taken first. */
static int compare_visits(const void *left, const void *right, void *writer)
{
    const struct visit *a = left;
    const struct visit *b = right;
    return compare_words(writer, leaf_word(writer, b->stack, b->is_last),
                         leaf_word(writer, a->stack, a->is_last));
}

static int compare_lines(const void *left, const void *right, void *writer)
{
    const struct collapsed_line *a = left;
    const struct collapsed_line *b = right;
    int order = compare_words(writer, label_word(a), label_word(b));
    return order != 0 ? order : compare_numbers(a->rank, b->rank);
}

static bool add_visit(struct collapsed_writer *writer, uint32_t stack, bool is_last)
{
    if (writer->visit_count == writer->visit_array.capacity) {
        struct visit *visits =
            mem_budget_grow(NO_BUDGET, writer->visits, &writer->visit_array, writer->visit_count + 1);
        if (!visits)
            return false;
        writer->visits = visits;
    }
    writer->visits[writer->visit_count++] =
        (struct visit){.stack = stack, .is_last = is_last, .ends_group = true};
    return true;
}

static bool add_callee(struct collapsed_writer *writer, uint32_t stack)
{
    if (writer->flags[stack] & HAS_LINES && !add_visit(writer, stack, true))
        return false;
    return add_visit(writer, stack, false);
}

/* A callee is either the stack with the next id, or one of writer->branches. */
static bool add_callees(struct collapsed_writer *writer, uint32_t caller)
{
    bool has_next = caller + 1 < writer->profile->tree.nodes.count && caller_of(writer, caller + 1) == caller;
    if (has_next && !add_callee(writer, caller + 1))
        return false;
    if (!(writer->flags[caller] & HAS_BRANCHES))
        return true;
    size_t low = 0;
    for (size_t high = writer->branch_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (caller_of(writer, writer->branches[middle]) < caller)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < writer->branch_count && caller_of(writer, writer->branches[low]) == caller; low++)
        if (!add_callee(writer, writer->branches[low]))
            return false;
    return true;
}

static void rank_lines_of(struct collapsed_writer *writer, uint32_t stack, uint32_t rank)
{
    struct collapsed_line *line = bsearch(&(struct collapsed_line){.stack = stack}, writer->lines,
                                          writer->line_count, sizeof *line, compare_stacks);
    while (line > writer->lines && line[-1].stack == stack)
        line--;
    for (; line < writer->lines + writer->line_count && line->stack == stack; line++)
        line->rank = rank;
}

/* Visits the last group: ranks the lines that end there, or replaces the group with its callees, sorted and
 * grouped. */
static bool visit_group(struct collapsed_writer *writer, uint32_t rank)
{
    size_t end = writer->visit_count;
    size_t first = end - 1;
    while (first > 0 && !writer->visits[first - 1].ends_group)
        first--;
    for (size_t i = first; i < end; i++) {
        if (writer->visits[i].is_last)
            rank_lines_of(writer, writer->visits[i].stack, rank);
        else if (!add_callees(writer, writer->visits[i].stack))
            return false;
    }
    size_t count = writer->visit_count - end;
    struct visit *callees = memmove(writer->visits + first, writer->visits + end, count * sizeof *callees);
    writer->visit_count = first + count;
    qsort_r(callees, count, sizeof *callees, compare_visits, writer);
    for (size_t i = 0; i + 1 < count; i++)
        callees[i].ends_group = compare_visits(&callees[i], &callees[i + 1], writer) != 0;
    return true;
}

/* Walks the call tree depth first, in the order of the text. */
static bool rank_lines(struct collapsed_writer *writer)
{
    collect_branches(writer);
    qsort_r(writer->branches, writer->branch_count, sizeof *writer->branches, compare_callers, writer);
    qsort(writer->lines, writer->line_count, sizeof *writer->lines, compare_stacks);
    bool ok = add_visit(writer, STACK_ROOT, false);
    for (uint32_t rank = 0; ok && writer->visit_count > 0; rank++)
        ok = visit_group(writer, rank);
    return ok;
}

static bool put_line(const struct collapsed_writer *writer, const struct collapsed_line *line, gzFile out)
{
    size_t depth = 0;
    for (uint32_t stack = line->stack; stack != STACK_ROOT; stack = caller_of(writer, stack))
        writer->path[depth++] = leaf_word(writer, stack, stack == line->stack);
    writer->path[depth++] = label_word(line);
    while (depth > 0) {
        struct word word = writer->path[--depth];
        if (!put_bytes(out, strings_text(&writer->words, word.text), word_length(writer, word)))
            return false;
    }
    char count[24];
    return put_bytes(out, count, (size_t)snprintf(count, sizeof count, " %" PRIu64 "\n", line->ticks));
}

/* Lines with the same text become one, with the sum of their ticks. */
static bool put_lines(struct collapsed_writer *writer, gzFile out)
{
    qsort_r(writer->lines, writer->line_count, sizeof *writer->lines, compare_lines, writer);
    for (size_t i = 0; i < writer->line_count; i++) {
        struct collapsed_line *line = &writer->lines[i];
        if (i + 1 < writer->line_count && compare_lines(line, line + 1, writer) == 0)
            line[1].ticks += line->ticks;
        else if (!put_line(writer, line, out))
            return false;
    }
    return true;
}

/* False if memory is short. */
static bool prepare_lines(struct collapsed_writer *writer)
{
    if (!writer->word_of_name || !writer->branches || !writer->flags || !writer->lines || !writer->path)
        return false;
    if (!collect_words(writer))
        return false;
    if (!collect_lines(writer))
        return false;
    return rank_lines(writer);
}

bool collapsed_write(const struct profile *profile, gzFile out)
{
    struct collapsed_writer writer = {
        .profile = profile,
        .words = strings_empty(),
        .word_of_name = calloc(profile->tree.names.index.count, sizeof(uint32_t)),
        .branches = calloc(profile->tree.nodes.used_slots + (size_t)1, sizeof(uint32_t)),
        .flags = calloc(profile->tree.nodes.count, sizeof(uint8_t)),
        .visit_array.item_bytes = sizeof(struct visit),
        .lines = calloc(profile->totals.samples + 1, sizeof(struct collapsed_line)),
        .path = calloc((size_t)profile->tree.max_depth + 1, sizeof(struct word)),
    };
    bool ok = prepare_lines(&writer) ? put_lines(&writer, out) : no_memory();
    strings_clear(&writer.words);
    free(writer.word_of_name);
    free(writer.branches);
    free(writer.flags);
    free(writer.visits);
    free(writer.lines);
    free(writer.path);
    return ok;
}
