#include "analysis/site/application.h"

#include <stdio.h>
#include <stdlib.h>

#include "analysis/site/package_name.h"
#include "base/text.h"
#include "filter/regex.h"

/* What a frame's name says about its part in the evidence. */
enum role {
    ROLE_NONE,     /* the JDK, a framework or generated code, which any application runs on */
    ROLE_LIBRARY,  /* may be the host if it has the main method, as a database does */
    ROLE_APACHE,   /* may be the host if threads start in it */
    ROLE_UNLISTED, /* the user's code, or a product that we do not know */
};

/* A product that may be the host. If the best is unlisted, there is no host: a client library with a few
 * threads of its own is not the application. */
struct candidate {
    uint32_t name;        /* the key: an id in evidence.products */
    const char *function; /* any of its functions */
    bool is_unlisted;
    bool has_main;
    uint32_t entries; /* the different methods in which threads enter it first */
};

struct evidence {
    struct string_table products;
    struct string_table entries;
    struct intern_table candidates;
};

struct product_name {
    char text[128];
};

static struct product_name product_of(const char *function)
{
    struct product_name name;
    snprintf(name.text, sizeof name.text, "%.*s",
             (int)min_u64(product_length(function), sizeof name.text - 1), function);
    return name;
}

static enum role role_of(const char *function, const char *file)
{
    enum frame_origin origin = frame_origin_of(function, file);
    if (origin == ORIGIN_APPLICATION)
        return ROLE_UNLISTED;
    if (origin != ORIGIN_LIBRARY || is_framework(function))
        return ROLE_NONE;
    return starts_with(function, "org.apache.") ? ROLE_APACHE : ROLE_LIBRARY;
}

/* NULL if memory is short. */
static struct candidate *candidate_for(struct evidence *evidence, const char *function)
{
    struct candidate candidate = {
        .name = strings_intern(&evidence->products, product_of(function).text, NO_BUDGET),
        .function = function};
    if (candidate.name == NO_ID)
        return NULL;
    uint32_t id = table_intern(&evidence->candidates, &candidate, NO_BUDGET);
    return id == NO_ID ? NULL : table_row(&evidence->candidates, id);
}

static bool add_main(struct evidence *evidence, const char *function)
{
    struct candidate *candidate = candidate_for(evidence, function);
    if (candidate)
        candidate->has_main = true;
    return candidate != NULL;
}

static bool add_entry(struct evidence *evidence, const char *function, enum role role)
{
    if (strings_find(&evidence->entries, function) != NO_ID)
        return true;
    struct candidate *candidate = candidate_for(evidence, function);
    if (!candidate)
        return false;
    candidate->is_unlisted = role == ROLE_UNLISTED;
    candidate->entries++;
    return strings_intern(&evidence->entries, function, NO_BUDGET) != NO_ID;
}

/* The role of each of the profile's frames. NULL if memory is short. */
static uint8_t *roles_of_frames(const struct profile *profile)
{
    const struct call_tree *tree = &profile->tree;
    uint8_t *roles = malloc(tree->frames.count + (size_t)1);
    for (uint32_t id = 0; roles && id < tree->frames.count; id++) {
        const struct frame *frame = frame_at(profile, id);
        roles[id] = (uint8_t)role_of(strings_text(&tree->names, frame->function),
                                     strings_text(&tree->names, frame->file));
    }
    return roles;
}

/* A thread's entry is its outermost frame that is Apache's or unlisted. So a client library that the user's
 * code calls has no entry there, and a server that runs on Netty's or Jetty's threads has. */
static bool add_evidence(struct evidence *evidence, const struct profile *profile)
{
    uint8_t *roles = roles_of_frames(profile);
    bool *is_entered = calloc(profile->tree.nodes.count, sizeof *is_entered);
    bool ok = roles && is_entered;
    for (uint32_t stack = STACK_ROOT + 1; ok && stack < profile->tree.nodes.count; stack++) {
        const struct node *node = node_at(profile, stack);
        enum role role = roles[node->frame];
        is_entered[stack] = is_entered[node->parent] || role >= ROLE_APACHE || node->root_kind != ROOT_PLAIN;
        if (role == ROLE_NONE)
            continue;
        const char *function = function_at(profile, stack);
        if (role != ROLE_UNLISTED && find_suffix(function, ".main"))
            ok = add_main(evidence, function);
        if (ok && is_entered[stack] && !is_entered[node->parent])
            ok = add_entry(evidence, function, role);
    }
    free(roles);
    free(is_entered);
    return ok;
}

static bool is_better_host(const struct candidate *candidate, const struct candidate *other)
{
    if (candidate->has_main != other->has_main)
        return candidate->has_main;
    if (candidate->entries != other->entries)
        return candidate->entries > other->entries;
    if (candidate->is_unlisted != other->is_unlisted)
        return other->is_unlisted;
    return strcmp(candidate->function, other->function) < 0;
}

static bool find_host(struct application *application, const struct profile *const *profiles, size_t count)
{
    struct evidence evidence = {.products = strings_empty(),
                                .entries = strings_empty(),
                                .candidates = EMPTY_TABLE(struct candidate, 1)};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_evidence(&evidence, profiles[i]);
    const struct candidate *best = NULL;
    for (uint32_t id = 0; id < evidence.candidates.count; id++) {
        const struct candidate *candidate = table_row(&evidence.candidates, id);
        if (!best || is_better_host(candidate, best))
            best = candidate;
    }
    if (best && !best->is_unlisted) {
        application->host = best->function;
        application->host_has_main = best->has_main;
    }
    strings_clear(&evidence.products);
    strings_clear(&evidence.entries);
    table_clear(&evidence.candidates);
    return ok;
}

static bool add_guests(struct application *application, const struct profile *profile)
{
    uint8_t *roles = roles_of_frames(profile);
    bool *is_in_host = calloc(profile->tree.nodes.count, sizeof *is_in_host);
    bool ok = roles && is_in_host;
    for (uint32_t stack = STACK_ROOT + 1; ok && stack < profile->tree.nodes.count; stack++) {
        const struct node *node = node_at(profile, stack);
        const char *function = function_at(profile, stack);
        is_in_host[stack] = is_in_host[node->parent] || is_same_product(function, application->host);
        if (is_in_host[stack] && roles[node->frame] == ROLE_UNLISTED) {
            ok = strings_intern(&application->guests, product_of(function).text, NO_BUDGET) != NO_ID;
            roles[node->frame] = ROLE_NONE; /* once is enough */
        }
    }
    free(roles);
    free(is_in_host);
    return ok;
}

bool application_find(struct application *application, const struct profile *const *profiles, size_t count)
{
    *application = (struct application){.guests = strings_empty()};
    for (size_t i = count; i-- > 0;) {
        const char *pattern = profile_application(profiles[i]);
        if (pattern) {
            struct error ignored;
            application->given = regex_new("app", pattern, &ignored);
            return application->given != NULL;
        }
    }
    bool ok = find_host(application, profiles, count);
    for (size_t i = 0; ok && application->host_has_main && i < count; i++)
        ok = add_guests(application, profiles[i]);
    return ok;
}

void application_clear(struct application *application)
{
    regex_free(application->given);
    strings_clear(&application->guests);
}

enum frame_origin application_origin_of(const struct application *application, const char *function,
                                        const char *file)
{
    enum frame_origin origin = frame_origin_of(function, file);
    if (application->given && origin >= ORIGIN_JDK_IO) {
        if (regex_search(application->given, function, NULL) == REGEX_MATCH)
            return ORIGIN_APPLICATION;
        return origin == ORIGIN_APPLICATION ? ORIGIN_LIBRARY : origin;
    }
    if (!application->host || origin < ORIGIN_LIBRARY)
        return origin;
    if (origin == ORIGIN_LIBRARY)
        return is_same_product(function, application->host) && !is_framework(function) ? ORIGIN_HOST : origin;
    /* Code that only ever calls the host, such as a launcher or a gateway, must not hide the host's frames.
     */
    if (application->host_has_main && strings_find(&application->guests, product_of(function).text) == NO_ID)
        return ORIGIN_HOST;
    return ORIGIN_APPLICATION;
}
