#include "filter/pool_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "filter/thread_name_ids.h"

enum { FIRST_CLIENT_PORT = 32768 }; /* Linux gives outgoing connections a port from here on */

/* A run of digits in a name. */
struct number {
    const char *name; /* as rewritten so far */
    const char *end;  /* of that part, which is all that precedes the number */
    const char *digits;
    size_t length;
    bool is_first, is_last;
};

static char char_before(const struct number *number, size_t distance)
{
    if ((size_t)(number->end - number->name) < distance)
        return '\0';
    return *(number->end - distance);
}

static char char_after(const struct number *number)
{
    return number->digits[number->length];
}

/* Whether the word, in any case, comes just before the number, as in "task 7", "Task-7" or "subTask #7". */
static bool follows_word(const struct number *number, const char *word)
{
    size_t distance = 1;
    while (distance <= 2 && char_is_one_of(char_before(number, distance), " -_#:="))
        distance++;
    char first = '\0';
    for (size_t i = strlen(word); i-- > 0; distance++) {
        first = char_before(number, distance);
        if (!is_name_letter(first) || (first | ('a' - 'A')) != word[i])
            return false;
    }
    return first <= 'Z' || !is_name_letter(char_before(number, distance));
}

static bool follows_counted_noun(const struct number *number)
{
    static const char *const nouns[] = {
        "acceptor", "attempt", "batch",     "conn",   "connection", "exec",   "handler", "id",
        "job",      "nid",     "partition", "pid",    "query",      "reader", "req",     "request",
        "session",  "stage",   "task",      "thread", "tid",        "worker",
    };
    for (size_t i = 0; i < sizeof nouns / sizeof *nouns; i++)
        if (follows_word(number, nouns[i]))
            return true;
    return false;
}

/* A digit in "s3", "log4j2" or "2nd" is part of a word. */
static bool stands_alone(const struct number *number)
{
    return !is_name_letter(char_before(number, 1)) && !is_name_letter(char_after(number));
}

static bool has_length_of_port(const struct number *number)
{
    return number->length == 4 || number->length == 5;
}

/* As in "on port 8020", "port=16020" and "on 8020". */
static bool is_named_port(const struct number *number)
{
    return follows_word(number, "port") || (follows_word(number, "on") && has_length_of_port(number));
}

/* Whether the text around a number shows that it counts threads, tasks or connections. */
static bool is_counter(const struct number *number)
{
    char before = char_before(number, 1);
    char after = char_after(number);
    if (is_name_letter(after))
        return false;
    /* "handler 3 on" and "task 3.0", but not the pool's number in "worker-3-thread-1". */
    if (follows_counted_noun(number))
        return !char_is_one_of(after, "-_") &&
               !(after == '.' && is_name_letter(number->digits[number->length + 1]));
    switch (before) {
    case '(': /* "Connection(4)" and "Map (3/30)" */
    case '[':
        return char_is_one_of(after, ")]/");
    case '/': /* "/orders/17/items", but not "HTTP/1.1" */
        return after != '.';
    case '.': /* the rest of "task 3.0" */
        return char_before(number, 2) == '*';
    case '#': /* "Reader #1", but not the pool's number in "Container#0-1" */
        return !char_is_one_of(after, "-_");
    case ':':
        return has_length_of_port(number) && strtol(number->digits, NULL, 10) >= FIRST_CLIENT_PORT;
    default:
        return before == '=';
    }
}

/* How many of a name's numbers are replaced. */
enum extent {
    COUNTERS,      /* and the last number */
    ALL_BUT_PORTS, /* for a name that ends in an id, where any number may be the thread's */
    ALL_NUMBERS,
};

static bool is_replaced(const struct number *number, enum extent extent)
{
    if (extent == ALL_NUMBERS)
        return stands_alone(number);
    if (!number->is_first && is_named_port(number))
        return false;
    if (number->is_last)
        return true;
    if (is_named_port(number))
        return false;
    if (is_counter(number))
        return true;
    if (extent == COUNTERS)
        return false;
    if (follows_counted_noun(number))
        return true;
    bool is_version = char_before(number, 1) == '.' || char_after(number) == '.';
    return stands_alone(number) && !has_length_of_port(number) && !is_version;
}

static void replace_numbers(char *name, enum extent extent)
{
    char *out = name;
    bool is_first = true;
    for (const char *at = name; *at;) {
        size_t length = strspn(at, NAME_DIGITS);
        if (length == 0) {
            *out++ = *at++;
            continue;
        }
        struct number number = {.name = name,
                                .end = out,
                                .digits = at,
                                .length = length,
                                .is_first = is_first,
                                .is_last = !strpbrk(at + length, NAME_DIGITS)};
        /* A name's own stars, as in a URL pattern, are no number to shorten. */
        if (strspn(at, "*") < length && is_replaced(&number, extent))
            *out++ = '*';
        else
            out = (char *)memmove(out, at, length) + length;
        at += length;
        is_first = false;
    }
    *out = '\0';
}

void pool_name_from_thread(char *name)
{
    bool ends_in_id = thread_name_remove_ids(name);
    replace_numbers(name, ends_in_id ? ALL_BUT_PORTS : COUNTERS);
}

void pool_name_remove_numbers(char *name)
{
    replace_numbers(name, ALL_NUMBERS);
}

bool pool_name_is_numbered(const char *name)
{
    for (const char *at = name; *at;) {
        struct number number = {.name = name, .end = at, .digits = at, .length = strspn(at, NAME_DIGITS)};
        if (number.length == 0) {
            at++;
            continue;
        }
        if (*at == '*' && follows_counted_noun(&number))
            return true;
        if (*at != '*' && (has_length_of_port(&number) || char_before(&number, 1) == '#'))
            return true;
        at += number.length;
    }
    return false;
}
