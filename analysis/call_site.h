/* Where a stack is, in few words: the deepest frame of the application, and the library call that it made. A
 * stack without such a frame gets the deepest one of the next best origin. */
#pragma once

#include "output/text/text_line.h"
#include "profile/model.h"

/* Fit to be part of a table's key. Names are ids in the profile's call_tree.names. */
struct call_site {
    uint32_t function; /* NO_ID for the empty stack */
    uint32_t line;
    uint32_t call;  /* or NO_ID */
    uint32_t words; /* for what the call led to; see plain_words_of */
    uint32_t flags;
};

#define NO_CALL_SITE ((struct call_site){.function = NO_ID, .call = NO_ID})

struct call_sites;

/* Judges every stack once. profile must outlive it, and not change. NULL if memory is short. */
struct call_sites *places_new(const struct profile *profile);
void places_free(struct call_sites *places); /* accepts NULL */

struct call_site place_of(const struct call_sites *places, uint32_t stack);
bool is_under_worker_loop(const struct call_sites *places, uint32_t stack);

/* Without the line and the call. */
struct call_site place_method(struct call_site place);

/* Adds "Orders.load:45 > HikariPool.getConnection", or "Stock.reserve:55 on Inventory" if lock_type is not
 * NULL. A last_line beyond the place's own makes a range, as in "Stock.reserve:55-56". */
void place_spell(const struct profile *profile, const struct call_site *place, uint32_t last_line,
                 const char *lock_type, struct text_line *line);

/* Adds only what follows the method and its line: " > HikariPool.getConnection", or nothing. */
void place_spell_call(const struct profile *profile, const struct call_site *place, struct text_line *line);
