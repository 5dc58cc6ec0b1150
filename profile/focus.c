#include "profile/focus.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "filter/regex.h"
#include "profile/model.h"

enum { NAME_IS_MATCHED = 4 }; /* beside the bits of enum focus_mark */

struct matcher {
    const struct call_tree *tree;
    struct regex *focus;  /* NULL if every stack is in focus */
    struct regex *ignore; /* NULL if none is ignored */
    uint8_t *name_marks;  /* by id in tree->names */
    struct error *err;
};

static bool mark_if_found(struct matcher *matcher, const struct regex *regex, enum focus_mark mark,
                          uint32_t name)
{
    const char *text = strings_text(&matcher->tree->names, name);
    enum regex_result result = regex && *text ? regex_search(regex, text, NULL) : REGEX_NO_MATCH;
    if (result == REGEX_GAVE_UP)
        return fail(matcher->err, "the regex of %s backtracks too much on a frame's name; simplify it",
                    mark == MARK_FOCUSED ? "focus" : "ignore");
    if (result == REGEX_MATCH)
        matcher->name_marks[name] |= (uint8_t)mark;
    return true;
}

static bool match_name(struct matcher *matcher, uint32_t name)
{
    if (matcher->name_marks[name] & NAME_IS_MATCHED)
        return true;
    matcher->name_marks[name] = NAME_IS_MATCHED;
    if (!mark_if_found(matcher, matcher->focus, MARK_FOCUSED, name))
        return false;
    return mark_if_found(matcher, matcher->ignore, MARK_IGNORED, name);
}

/* A stack has the marks of its caller and of its leaf. */
static bool mark_stacks(struct matcher *matcher, struct focus_marks *marks)
{
    if (!matcher->focus)
        marks->bits[0] = MARK_FOCUSED;
    for (uint32_t stack = STACK_ROOT + 1; stack < marks->count; stack++) {
        const struct node *node = call_tree_node(matcher->tree, stack);
        const struct frame *frame = call_tree_frame(matcher->tree, node->frame);
        if (!match_name(matcher, frame->function) || !match_name(matcher, frame->file))
            return false;
        unsigned own = matcher->name_marks[frame->function] | matcher->name_marks[frame->file];
        unsigned all = (own & ALL_MARKS) | focus_marks_of(marks, node->parent);
        marks->bits[stack / MARKS_PER_BYTE] |= (uint8_t)(all << stack % MARKS_PER_BYTE * BITS_PER_MARKS);
    }
    return true;
}

static bool compile(struct matcher *matcher, struct focus focus)
{
    if (focus.focus) {
        matcher->focus = regex_new("focus", focus.focus, matcher->err);
        if (!matcher->focus)
            return false;
    }
    if (!focus.ignore)
        return true;
    matcher->ignore = regex_new("ignore", focus.ignore, matcher->err);
    return matcher->ignore != NULL;
}

static bool add_note(struct profile *profile, struct focus focus, struct error *err)
{
    char *note = NULL;
    int length = 0;
    if (focus.focus && focus.ignore)
        length = asprintf(&note, PROFILE_NOTE "narrowed to stacks through '%s' and not through '%s'",
                          focus.focus, focus.ignore);
    else if (focus.focus)
        length = asprintf(&note, PROFILE_NOTE "narrowed to stacks through '%s'", focus.focus);
    else
        length = asprintf(&note, PROFILE_NOTE "narrowed to stacks not through '%s'", focus.ignore);
    if (length < 0)
        return fail(err, "out of memory");
    bool added = profile_comment(profile, text_printable(note), err);
    free(note);
    return added;
}

bool profile_focus(struct profile *profile, struct focus focus, struct error *err)
{
    if (!focus.focus && !focus.ignore)
        return true;
    const struct call_tree *tree = &profile->tree;
    struct matcher matcher = {.tree = tree, .name_marks = calloc(tree->names.index.count, 1), .err = err};
    struct focus_marks marks = {.bits = calloc(tree->nodes.count / MARKS_PER_BYTE + 1, 1),
                                .count = tree->nodes.count};
    if (!matcher.name_marks || !marks.bits) {
        free(matcher.name_marks);
        free(marks.bits);
        return fail(err, "out of memory");
    }
    bool ok = compile(&matcher, focus);
    if (ok)
        ok = mark_stacks(&matcher, &marks);
    if (ok)
        ok = add_note(profile, focus, err);
    regex_free(matcher.focus);
    regex_free(matcher.ignore);
    free(matcher.name_marks);
    if (!ok) {
        free(marks.bits);
        return false;
    }
    profile->focus = marks;
    return true;
}

static bool has_sample(const struct profile *profile, bool out_of_focus)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);)
        if (sample.labels.out_of_focus == out_of_focus)
            return true;
    return false;
}

bool profile_is_all_out_of_focus(const struct profile *profile)
{
    return !has_sample(profile, false) && profile_has_focus(profile);
}

bool profile_has_focus(const struct profile *profile)
{
    return has_sample(profile, true);
}
