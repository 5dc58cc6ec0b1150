#include "filter/name_filter.h"

#include <stdlib.h>

#include "filter/regex.h"

struct name_filter {
    struct regex *filter; /* NULL admits all */
    struct regex *skip;   /* NULL skips none */
};

static bool compile(struct regex **regex, const char *option, const char *pattern, struct error *err)
{
    if (!pattern)
        return true;
    *regex = regex_new(option, pattern, err);
    return *regex != NULL;
}

struct name_filter *name_filter_new(const char *filter, const char *skip, struct error *err)
{
    struct name_filter *compiled = calloc(1, sizeof *compiled);
    if (!compiled) {
        fail(err, "out of memory for the filter");
        return NULL;
    }
    if (!compile(&compiled->filter, "filter", filter, err) || !compile(&compiled->skip, "skip", skip, err)) {
        name_filter_free(compiled);
        return NULL;
    }
    return compiled;
}

void name_filter_free(struct name_filter *filter)
{
    if (!filter)
        return;
    regex_free(filter->filter);
    regex_free(filter->skip);
    free(filter);
}

enum match_result name_filter_match(const struct name_filter *filter, const char *name)
{
    enum regex_result wanted = filter->filter ? regex_search(filter->filter, name, NULL) : REGEX_MATCH;
    if (wanted != REGEX_MATCH)
        return wanted == REGEX_NO_MATCH ? MATCH_NO : MATCH_UNDECIDED;
    enum regex_result skipped = filter->skip ? regex_search(filter->skip, name, NULL) : REGEX_NO_MATCH;
    if (skipped != REGEX_NO_MATCH)
        return skipped == REGEX_MATCH ? MATCH_NO : MATCH_UNDECIDED;
    return MATCH_YES;
}
