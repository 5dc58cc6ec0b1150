/* Finds the parts of a thread's name that differ from thread to thread and from run to run: UUIDs, hashes,
 * long numbers and network addresses.
 *
 * Here and in pool_name.h a '*' counts as a run of digits. A pool's name that an earlier release stored, with
 * only its last number replaced, therefore gives the same result as the thread's name. */
#pragma once

#include <stdbool.h>

/* The characters of a number. */
#define NAME_DIGITS "0123456789*"

/* Replaces each id in name with '*', in place. Returns whether the name's last number was part of a UUID, a
 * hash or an address, and so was not the thread's number in its pool. */
bool thread_name_remove_ids(char *name);

/* These do not depend on the locale, which is the application's. */
static inline bool is_name_digit(char c)
{
    return (c >= '0' && c <= '9') || c == '*';
}

static inline bool is_name_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_name_alnum(char c)
{
    return is_name_digit(c) || is_name_letter(c);
}
