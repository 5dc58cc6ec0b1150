/* Reduces a stack to its call site: the deepest frame of the application, and the library call that this
 * frame made. If no frame is the application's, we take the deepest frame of the next best origin. */
#pragma once

#include "analysis/site/application.h"

enum call_site_flag {
    CALL_SITE_NATIVE = 1,        /* function is native code */
    CALL_SITE_NATIVE_CALLEE = 2, /* callee is native code */
    CALL_SITE_TRUNCATED = 4,     /* the application's frames may have been cut off */
    CALL_SITE_DEEP_CALLEE = 8,   /* callee was not called directly; it is the deepest frame of the host */
};

/* Made only of uint32_t, so it can be part of a table's key. Names are ids in call_tree.names. */
struct call_site {
    uint32_t function; /* NO_ID for the empty stack */
    uint32_t line;
    uint32_t callee;       /* the function that was called there, or NO_ID */
    uint32_t io_operation; /* what the call led to, from io_operation_of; or 0 */
    uint32_t flags;        /* enum call_site_flag */
};

#define NO_CALL_SITE ((struct call_site){.function = NO_ID, .callee = NO_ID})

/* The call sites of all stacks of one profile. */
struct call_sites;

/* The profile must outlive the result, and must not change. NULL if memory is short. */
struct call_sites *call_sites_new(const struct profile *profile);
void call_sites_free(struct call_sites *sites); /* accepts NULL */

/* As call_sites_new, for an application that was found together with other profiles. Keeps no pointer to it.
 */
struct call_sites *call_sites_of_application(const struct profile *profile,
                                             const struct application *application);

const struct profile *call_sites_profile(const struct call_sites *sites);

/* frame is an id in the profile's call tree. */
enum frame_origin origin_of_frame(const struct call_sites *sites, uint32_t frame);

struct call_site call_site_of(const struct call_sites *sites, uint32_t stack);

/* The part of the stack that ends in its call site. */
uint32_t call_site_stack(const struct call_sites *sites, uint32_t stack);

/* The part of the stack that ends in the next caller of its leaf that is worth naming, or STACK_ROOT. That is
 * another method of the same origin or a better one. Above the application's outermost frame, the host's will
 * do. */
uint32_t call_site_caller(const struct call_sites *sites, uint32_t stack);

/* Whether several other methods call this one, anywhere in the profile. */
bool has_several_callers(const struct call_sites *sites, const char *function);

/* Whether any frame of the stack is a worker loop. */
bool is_under_worker_loop(const struct call_sites *sites, uint32_t stack);

/* The site's method alone, without the line, the callee and the I/O operation. */
struct call_site call_site_method(struct call_site site);

/* Orders sites by their names and not by their ids, so that the order is the same in a copy of the profile.
 */
int call_site_compare(const struct profile *profile, const struct call_site *a, const struct call_site *b);
