#include "input/combine/label_filter.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "filter/regex.h"
#include "input/combine/name_list.h"
#include "profile/request/context_text.h"

#define MDC_PREFIX "mdc:" /* as in the option `context`; needed only if the key is also a label's */

enum { MAX_KEY_BYTES = 128 };

struct condition {
    char key[MAX_KEY_BYTES + 1];
    enum label label;       /* or LABEL_COUNT */
    enum request_text text; /* or REQUEST_TEXTS */
    enum label_scope scope;
    struct regex *regex;
    bool has_matched;
    bool gave_up;
    struct name_list values; /* until one has matched */
};

struct label_filter {
    struct condition conditions[MAX_LABEL_CONDITIONS];
    size_t count;
    unsigned scopes;
    char text[160];
};

static enum request_text text_with_key(const char *key)
{
    static const char *const keys[REQUEST_TEXTS] = {
        [REQUEST_THREAD] = "thread_name", [REQUEST_ENDPOINT] = "endpoint", [REQUEST_TRACE_ID] = "trace_id",
        [REQUEST_SPAN_ID] = "span_id",    [REQUEST_CONTEXT] = "context",
    };
    enum request_text text = 0;
    while (text < REQUEST_TEXTS && strcmp(key, keys[text]) != 0)
        text++;
    return text;
}

static enum label_scope scope_of(enum label label)
{
    if (label == LABEL_POOL || label == LABEL_THREAD || label == LABEL_HOME)
        return SCOPE_THREAD;
    if (label == LABEL_ENDPOINT)
        return SCOPE_ENDPOINT;
    return label == LABEL_CONTEXT || label == LABEL_COUNT ? SCOPE_CONTEXT : SCOPE_STEP;
}

static bool parse_condition(struct condition *condition, const char *text, struct error *err)
{
    bool is_of_mdc = starts_with(text, MDC_PREFIX);
    const char *key = is_of_mdc ? text + strlen(MDC_PREFIX) : text;
    size_t length = strcspn(key, "=");
    if (length == 0 || length > MAX_KEY_BYTES || !key[length] || !key[length + 1])
        return fail(err, "--label %.200s is not KEY=REGEX, as in --label 'endpoint=^GET /orders'", text);
    memcpy(condition->key, key, length);
    condition->label = is_of_mdc ? LABEL_COUNT : label_with_key(condition->key);
    condition->text = is_of_mdc ? REQUEST_TEXTS : text_with_key(condition->key);
    condition->scope = scope_of(condition->label);
    condition->regex = regex_new("label", key + length + 1, err);
    return condition->regex != NULL;
}

struct label_filter *label_filter_new(const char *const *texts, size_t count, struct error *err)
{
    if (count > MAX_LABEL_CONDITIONS) {
        fail(err, "--label may be given %d times at most", MAX_LABEL_CONDITIONS);
        return NULL;
    }
    struct label_filter *filter = calloc(1, sizeof *filter);
    if (!filter) {
        fail(err, "out of memory");
        return NULL;
    }
    for (; filter->count < count; filter->count++) {
        const char *text = texts[filter->count];
        if (!parse_condition(&filter->conditions[filter->count], text, err)) {
            label_filter_free(filter);
            return NULL;
        }
        filter->scopes |= filter->conditions[filter->count].scope;
        size_t used = strlen(filter->text);
        bool fits = used + strlen(text) + sizeof " and  and ..." <= sizeof filter->text;
        if (!find_suffix(filter->text, "..."))
            snprintf(filter->text + used, sizeof filter->text - used, "%s%s", used ? " and " : "",
                     fits ? text : "...");
    }
    text_printable(filter->text);
    return filter;
}

void label_filter_free(struct label_filter *filter)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        regex_free(filter->conditions[i].regex);
    free(filter);
}

unsigned label_filter_scopes(const struct label_filter *filter)
{
    return filter ? filter->scopes : 0;
}

const char *label_filter_text(const struct label_filter *filter)
{
    return filter->text;
}

/* NULL if the label is absent. The result may lie in *buffer. */
static const char *value_of(const struct condition *condition, const struct profile_labels *labels,
                            const struct request *request, struct context_text *buffer)
{
    if (request && condition->text < REQUEST_TEXTS && request->texts[condition->text])
        return request->texts[condition->text];
    if (condition->label < LABEL_COUNT)
        return label_get(labels, condition->label);
    struct context_entry entry;
    if (!context_find(request ? request->texts[REQUEST_CONTEXT] : labels->context, condition->key, &entry))
        return NULL;
    *buffer = context_value_of(&entry);
    return buffer->text;
}

static bool matches(struct condition *condition, const char *value)
{
    if (!value || condition->gave_up)
        return false;
    enum regex_result result = regex_search(condition->regex, value, NULL);
    if (result == REGEX_GAVE_UP)
        condition->gave_up = true;
    if (result == REGEX_MATCH)
        condition->has_matched = true;
    if (!condition->has_matched)
        name_list_add(&condition->values, value);
    return result == REGEX_MATCH;
}

/* Tries every condition, so that label_filter_explain can name the one that fails. */
bool label_filter_admits(struct label_filter *filter, unsigned scopes, const struct profile_labels *labels,
                         const struct request *request)
{
    bool admits = true;
    for (size_t i = 0; filter && i < filter->count; i++) {
        struct condition *condition = &filter->conditions[i];
        struct context_text buffer;
        if (condition->scope & scopes && !matches(condition, value_of(condition, labels, request, &buffer)))
            admits = false;
    }
    return admits;
}

static bool needs_requests(const struct condition *condition, const struct profile *profile)
{
    struct context_text buffer;
    bool samples_have_key = false;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        const char *value = value_of(condition, &sample.labels, NULL, &buffer);
        if (value && strcmp(value, OTHER_VALUES) == 0)
            return true;
        if (value)
            samples_have_key = true;
    }
    bool is_id = condition->text == REQUEST_TRACE_ID || condition->text == REQUEST_SPAN_ID;
    if (samples_have_key && !is_id)
        return false;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        if (value_of(condition, &(struct profile_labels){0}, &request, &buffer))
            return true;
    return false;
}

const char *label_filter_key_of_requests(const struct label_filter *filter, const struct profile *profile)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        if (filter->conditions[i].scope != SCOPE_STEP && needs_requests(&filter->conditions[i], profile))
            return filter->conditions[i].key;
    return NULL;
}

bool label_filter_check(const struct label_filter *filter, struct error *err)
{
    for (size_t i = 0; filter && i < filter->count; i++)
        if (filter->conditions[i].gave_up)
            return fail(err, "the regex of --label %s backtracks too much; simplify it",
                        filter->conditions[i].key);
    return true;
}

static void explain_absent_key(const struct condition *condition, struct error *err)
{
    if (condition->label < LABEL_COUNT || condition->text < REQUEST_TEXTS) {
        fail(err, "nothing has the label '%s'", condition->key);
        return;
    }
    struct name_list keys = {0};
    for (enum label label = 0; label < LABEL_COUNT; label++)
        name_list_add(&keys, label_table[label].key);
    fail(err, "nothing has the label '%s'; a key is one that --context recorded, 'trace_id', 'span_id'%.700s",
         condition->key, keys.text);
}

void label_filter_explain(const struct label_filter *filter, struct error *err)
{
    const struct condition *condition = filter->conditions;
    while (condition < filter->conditions + filter->count && condition->has_matched)
        condition++;
    if (condition == filter->conditions + filter->count)
        fail(err, "nothing that the other options leave has %s", filter->text);
    else if (*condition->values.text)
        fail(err, "no value of '%s' matched; there are%s", condition->key,
             condition->values.text + strlen(","));
    else
        explain_absent_key(condition, err);
    text_printable(err->message);
}
