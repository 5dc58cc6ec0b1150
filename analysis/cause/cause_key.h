/* What makes two samples count for the same cause: the class of the lock, the state and the call site. The
 * pool and the peer do not. The summary, the spike search and the diff all group by this key. */
#pragma once

#include "analysis/site/call_site.h"

struct cause_key {
    uint32_t lock; /* an id in the string table that was given to cause_key_init, or NO_ID */
    uint32_t state;
    struct call_site site; /* from cause_site */
};

enum { CAUSE_KEY_WORDS = sizeof(struct cause_key) / sizeof(uint32_t) };

/* The part of a call site by which time in this state is grouped. That is the whole site, or only its method
 * if such time is spread over many lines. */
struct call_site cause_site(enum thread_state state, struct call_site site);

/* Adds lock, which may be NULL, to names. False if memory is short. */
bool cause_key_init(struct cause_key *key, struct string_table *names, const char *lock,
                    enum thread_state state, struct call_site site);

/* As cause_key_init, with the sample's lock and state. */
bool cause_key_of_sample(struct cause_key *key, struct string_table *names, const struct sample *sample,
                         struct call_site site);
