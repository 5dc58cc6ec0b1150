#include "tests/soak/verdicts.h"

#include <stdio.h>

#include "tests/soak/labels.h"

enum { MAX_PRINTED = 30, STACK_BYTES = 1 << 16 };

static const char *const NAMES[JUDGED_KINDS] = {"peers", "owners", "tasks", "holders", "endpoints", "mdc",
                                                "ids",   "queues", "http",  "hangs",   "pauses"};
static long judged[JUDGED_KINDS];
static long wrong;

void verdict(enum label_kind kind, bool is_right, const char *format, ...)
{
    judged[kind]++;
    if (is_right || ++wrong > MAX_PRINTED)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("  wrong among the %s: %.2500s\n", NAMES[kind], text_of_list(format, arguments));
    va_end(arguments);
    fflush(stdout);
}

long wrong_verdicts(void)
{
    return wrong;
}

const char *stack_text(const struct profile *profile, uint32_t stack)
{
    static char texts[2][STACK_BYTES];
    static int turn;
    char *text = texts[turn ^= 1];
    int length = snprintf(text, STACK_BYTES, ";");
    for (; stack != STACK_ROOT && length < STACK_BYTES; stack = node_at(profile, stack)->parent)
        length += snprintf(text + length, (size_t)(STACK_BYTES - length), "%s;", function_at(profile, stack));
    return text;
}

void expect_no_wrong_labels(void)
{
    printf("  judged:");
    for (int kind = 0; kind < JUDGED_KINDS; kind++)
        printf(" %s %ld", NAMES[kind], judged[kind]);
    putchar('\n');
    fflush(stdout);
    ck_assert_msg(wrong == 0, "%ld labels were wrong", wrong);
}

void expect_labels_were_judged(void)
{
    for (int kind = 0; kind < JUDGED_ALWAYS; kind++)
        ck_assert_msg(judged[kind] > 0, "the round had no %s", NAMES[kind]);
}
