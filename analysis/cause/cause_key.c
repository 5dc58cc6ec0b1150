#include "analysis/cause/cause_key.h"

struct call_site cause_site(enum thread_state state, struct call_site site)
{
    if (state == STATE_RUNNING || state == STATE_PAUSED)
        return call_site_method(site);
    /* Compiled code waits for a monitor at the line of `synchronized`, and the interpreter at the next. */
    if (state == STATE_BLOCKED && site.callee == NO_ID && !site.io_operation)
        return call_site_method(site);
    return site;
}

bool cause_key_init(struct cause_key *key, struct string_table *names, const char *lock,
                    enum thread_state state, struct call_site site)
{
    *key = (struct cause_key){.lock = NO_ID, .state = state, .site = cause_site(state, site)};
    if (lock)
        key->lock = strings_intern(names, lock, NO_BUDGET);
    return !lock || key->lock != NO_ID;
}

bool cause_key_of_sample(struct cause_key *key, struct string_table *names, const struct sample *sample,
                         struct call_site site)
{
    return cause_key_init(key, names, sample->labels.lock.type, sample->labels.state, site);
}
