/* The conditions of --label KEY=REGEX, all of which must hold. Not thread-safe. */
#pragma once

#include "profile/model.h"

enum { MAX_LABEL_CONDITIONS = 16 };

/* What a key describes. A request has one endpoint, but each of its steps has a state and a peer. */
enum label_scope {
    SCOPE_STEP = 1,
    SCOPE_THREAD = 2,
    SCOPE_ENDPOINT = 4,
    SCOPE_CONTEXT = 8, /* the ids, and the keys of the MDC */
    SCOPES_OF_REQUEST = SCOPE_THREAD | SCOPE_ENDPOINT | SCOPE_CONTEXT,
    ALL_SCOPES = SCOPE_STEP | SCOPES_OF_REQUEST,
};

struct label_filter;

/* Each text is "KEY=REGEX", and must outlive the filter. NULL, with err set, if one is not. */
struct label_filter *label_filter_new(const char *const *texts, size_t count, struct error *err);
void label_filter_free(struct label_filter *filter); /* accepts NULL */

/* The scopes of its keys; 0 for NULL. */
unsigned label_filter_scopes(const struct label_filter *filter);

/* Whether the conditions of these scopes hold; true for NULL. A label that is absent matches no regex.
 * request may be NULL. Otherwise labels are those of one of its steps, and its own texts come first. */
bool label_filter_admits(struct label_filter *filter, unsigned scopes, const struct profile_labels *labels,
                         const struct request *request);

/* A key whose values only the profile's kept requests have in full, or NULL if its samples will do. */
const char *label_filter_key_of_requests(const struct label_filter *filter, const struct profile *profile);

/* The conditions as the user gave them, joined by " and ". Valid as long as the filter. */
const char *label_filter_text(const struct label_filter *filter);

/* False, with err set, if a regex has given up on some value. */
bool label_filter_check(const struct label_filter *filter, struct error *err);

/* Sets err to say why nothing has matched, with the values that were seen. */
void label_filter_explain(const struct label_filter *filter, struct error *err);
