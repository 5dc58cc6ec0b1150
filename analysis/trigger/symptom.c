#include "analysis/trigger/symptom.h"

#include <string.h>
#include <xxhash.h>

#include "base/hash.h"

bool reason_outweighs(struct reason_weight later, struct reason_weight earlier)
{
    if (later.rank != earlier.rank)
        return later.rank > earlier.rank;
    return later.window_ns == earlier.window_ns && later.size > 1.5 * earlier.size;
}

uint64_t key_with_text(uint64_t key, const char *text)
{
    return hash_word(key, text ? XXH3_64bits(text, strlen(text)) : 0);
}

static const char *name_or_null(const struct profile *profile, uint32_t name)
{
    return name == NO_ID ? NULL : strings_text(&profile->tree.names, name);
}

uint64_t key_with_site(uint64_t key, const struct profile *profile, const struct call_site *site)
{
    key = key_with_text(key, name_or_null(profile, site->function));
    key = key_with_text(key, name_or_null(profile, site->callee));
    return hash_word(hash_word(hash_word(key, site->line), site->io_operation), site->flags);
}

bool largest_cause_find(struct cause *cause, const struct window_check *check, struct cause_query query)
{
    struct causes causes;
    query.max_causes = 1;
    bool is_found = causes_find(&causes, check->profile, check->sites, &query) && causes.count > 0;
    if (is_found)
        *cause = causes.rows[0];
    causes_clear(&causes);
    return is_found;
}

const char *blocker_of(const struct cause *cause)
{
    return cause->owners[0].ticks > cause->ticks / 2 ? cause->owners[0].pool : NULL;
}
