#include "analysis/site/call_site.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/site/package_name.h"

enum { NO_CALLER = 0, SEVERAL_CALLERS = INT32_MAX };

struct frame_class {
    uint8_t origin; /* enum frame_origin */
    uint8_t io_operation;
    bool is_native;
    bool is_in_libjvm;
    bool is_worker_loop;
};

/* What we know of the path from the root to a stack. One word, since a profile has millions of stacks. */
struct site_path {
    uint32_t site_stack : 31; /* the stack on this path whose leaf is the deepest frame of the best origin */
    uint32_t has_worker_loop : 1;
};

/* What the frames from the call site to the leaf do. */
struct callees {
    uint32_t stack; /* ends in the outermost callee that is not synthetic; STACK_ROOT if there is none */
    uint32_t deepest_in_host; /* STACK_ROOT if there is none */
    uint8_t io_operation;     /* the outermost, since a socket read may end in a file read */
};

struct call_sites {
    const struct profile *profile;
    struct frame_class *classes; /* indexed by frame */
    struct site_path *paths;     /* indexed by stack */
    uint32_t *callers; /* indexed by function: its only caller plus 1, NO_CALLER or SEVERAL_CALLERS */
};

static struct frame_class classify_frame(const struct profile *profile, const struct application *application,
                                         const struct frame *frame)
{
    const char *function = strings_text(&profile->tree.names, frame->function);
    const char *file = strings_text(&profile->tree.names, frame->file);
    enum frame_origin origin = application_origin_of(application, function, file);
    return (struct frame_class){
        .origin = (uint8_t)origin,
        .io_operation = origin < ORIGIN_LIBRARY ? (uint8_t)io_operation_of(function) : 0,
        .is_native = is_native_frame(function, file),
        .is_in_libjvm = strcmp(file, "libjvm.so") == 0,
        .is_worker_loop = is_worker_loop(function),
    };
}

static const struct frame_class *class_of_leaf(const struct call_sites *sites, uint32_t stack)
{
    return &sites->classes[node_at(sites->profile, stack)->frame];
}

static bool is_library(const struct frame_class *class)
{
    return class->origin == ORIGIN_LIBRARY || class->origin == ORIGIN_HOST;
}

/* The stack whose path this one continues. That is its caller, unless the caller only passes a library's call
 * on, as a filter or a plugin does: in "Broker.send > Audit.send > Queue.send", Audit is not what waits. */
static uint32_t stack_to_continue(const struct call_sites *sites, uint32_t stack)
{
    const struct profile *profile = sites->profile;
    uint32_t parent = node_at(profile, stack)->parent;
    if (!is_library(class_of_leaf(sites, stack)))
        return parent;
    const char *function = function_at(profile, stack);
    uint32_t above = parent;
    while (above != STACK_ROOT && class_of_leaf(sites, above)->origin == ORIGIN_APPLICATION &&
           is_same_method_name(function_at(profile, above), function))
        above = node_at(profile, above)->parent;
    if (above == parent || above == STACK_ROOT || !is_library(class_of_leaf(sites, above)))
        return parent;
    return is_same_product(function_at(profile, above), function) ? above : parent;
}

/* The path of the stack's caller must be known already. */
static struct site_path extend_path(const struct call_sites *sites, uint32_t stack)
{
    struct site_path path = sites->paths[stack_to_continue(sites, stack)];
    const struct frame_class *leaf = class_of_leaf(sites, stack);
    if (path.site_stack == STACK_ROOT || leaf->origin >= class_of_leaf(sites, path.site_stack)->origin)
        path.site_stack = stack & INT32_MAX;
    if (leaf->is_worker_loop)
        path.has_worker_loop = true;
    return path;
}

static uint32_t function_of_leaf(const struct call_sites *sites, uint32_t stack)
{
    return frame_at(sites->profile, node_at(sites->profile, stack)->frame)->function;
}

static void note_caller(struct call_sites *sites, uint32_t stack)
{
    uint32_t parent = node_at(sites->profile, stack)->parent;
    if (parent == STACK_ROOT)
        return;
    uint32_t function = function_of_leaf(sites, stack);
    uint32_t caller = function_of_leaf(sites, parent);
    uint32_t *known = &sites->callers[function];
    if (caller != function)
        *known = *known == NO_CALLER || *known == caller + 1 ? caller + 1 : SEVERAL_CALLERS;
}

struct call_sites *call_sites_of_application(const struct profile *profile,
                                             const struct application *application)
{
    const struct call_tree *tree = &profile->tree;
    struct call_sites *sites = malloc(sizeof *sites);
    if (!sites)
        return NULL;
    *sites = (struct call_sites){
        .profile = profile,
        .classes = calloc(tree->frames.count, sizeof(struct frame_class)),
        .paths = calloc(tree->nodes.count, sizeof(struct site_path)),
        .callers = calloc(tree->names.index.count, sizeof(uint32_t)),
    };
    if (!sites->classes || !sites->paths || !sites->callers) {
        call_sites_free(sites);
        return NULL;
    }
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        sites->classes[frame] = classify_frame(profile, application, frame_at(profile, frame));
    for (uint32_t stack = STACK_ROOT + 1; stack < tree->nodes.count; stack++) {
        sites->paths[stack] = extend_path(sites, stack);
        note_caller(sites, stack);
    }
    return sites;
}

struct call_sites *call_sites_new(const struct profile *profile)
{
    struct application application;
    struct call_sites *sites = NULL;
    if (application_find(&application, &profile, 1))
        sites = call_sites_of_application(profile, &application);
    application_clear(&application);
    return sites;
}

void call_sites_free(struct call_sites *sites)
{
    if (!sites)
        return;
    free(sites->classes);
    free(sites->paths);
    free(sites->callers);
    free(sites);
}

const struct profile *call_sites_profile(const struct call_sites *sites)
{
    return sites->profile;
}

enum frame_origin origin_of_frame(const struct call_sites *sites, uint32_t frame)
{
    return sites->classes[frame].origin;
}

static struct callees find_callees(const struct call_sites *sites, uint32_t stack, uint32_t site_stack)
{
    struct callees callees = {.stack = STACK_ROOT};
    for (;; stack = node_at(sites->profile, stack)->parent) {
        const struct frame_class *leaf = class_of_leaf(sites, stack);
        if (leaf->io_operation)
            callees.io_operation = leaf->io_operation;
        if (stack == site_stack)
            return callees;
        if (leaf->origin == ORIGIN_HOST && callees.deepest_in_host == STACK_ROOT)
            callees.deepest_in_host = stack;
        if (leaf->origin != ORIGIN_SYNTHETIC)
            callees.stack = stack;
    }
}

static bool is_called_by_host(const struct call_sites *sites, uint32_t stack)
{
    while (stack != STACK_ROOT && class_of_leaf(sites, stack)->origin != ORIGIN_HOST)
        stack = node_at(sites->profile, stack)->parent;
    return stack != STACK_ROOT;
}

struct call_site call_site_of(const struct call_sites *sites, uint32_t stack)
{
    if (stack == STACK_ROOT)
        return NO_CALL_SITE;
    const struct profile *profile = sites->profile;
    uint32_t site_stack = sites->paths[stack].site_stack;
    struct callees callees = find_callees(sites, stack, site_stack);
    const struct node *node = node_at(profile, site_stack);
    const struct frame *frame = frame_at(profile, node->frame);
    const struct frame_class *caller = class_of_leaf(sites, site_stack);
    struct call_site site = {
        .function = frame->function,
        .line = frame->line,
        .callee = NO_ID,
        .io_operation = callees.io_operation,
        .flags = caller->is_native ? CALL_SITE_NATIVE : 0,
    };
    if (node->root_kind == ROOT_TRUNCATED && node->parent != STACK_ROOT && caller->origin < ORIGIN_HOST)
        site.flags |= CALL_SITE_TRUNCATED;
    if (callees.stack == STACK_ROOT)
        return site;

    /* Code that runs inside the host and calls it again may have all of the host's work below it. */
    if (callees.deepest_in_host != STACK_ROOT && callees.deepest_in_host != callees.stack &&
        is_called_by_host(sites, site_stack)) {
        callees.stack = callees.deepest_in_host;
        site.flags |= CALL_SITE_DEEP_CALLEE;
    }

    /* Two kinds of callee are not worth naming. The application does not call the JVM's runtime on purpose,
     * and "socket read" says more than the JDK's stream that was read. */
    const struct frame_class *callee = class_of_leaf(sites, callees.stack);
    if (callee->is_in_libjvm || (callees.io_operation && callee->origin == ORIGIN_JDK_IO))
        return site;
    site.callee = frame_at(profile, node_at(profile, callees.stack)->frame)->function;
    if (callee->is_native)
        site.flags |= CALL_SITE_NATIVE_CALLEE;
    return site;
}

uint32_t call_site_stack(const struct call_sites *sites, uint32_t stack)
{
    return sites->paths[stack].site_stack;
}

uint32_t call_site_caller(const struct call_sites *sites, uint32_t stack)
{
    if (stack == STACK_ROOT || class_of_leaf(sites, stack)->origin < ORIGIN_LIBRARY)
        return STACK_ROOT;
    enum frame_origin min_origin = class_of_leaf(sites, stack)->origin;
    uint32_t best_above = sites->paths[node_at(sites->profile, stack)->parent].site_stack;
    if (best_above == STACK_ROOT)
        return STACK_ROOT;
    if (min_origin == ORIGIN_APPLICATION && class_of_leaf(sites, best_above)->origin != ORIGIN_APPLICATION)
        min_origin = ORIGIN_HOST;
    uint32_t function = function_of_leaf(sites, stack);
    while ((stack = node_at(sites->profile, stack)->parent) != STACK_ROOT)
        if (class_of_leaf(sites, stack)->origin >= min_origin && function_of_leaf(sites, stack) != function)
            break;
    return stack;
}

bool has_several_callers(const struct call_sites *sites, const char *function)
{
    uint32_t id = strings_find(&sites->profile->tree.names, function);
    return id != NO_ID && sites->callers[id] == SEVERAL_CALLERS;
}

bool is_under_worker_loop(const struct call_sites *sites, uint32_t stack)
{
    return sites->paths[stack].has_worker_loop;
}

struct call_site call_site_method(struct call_site site)
{
    return (struct call_site){
        .function = site.function,
        .callee = NO_ID,
        .flags = site.flags & ~(uint32_t)(CALL_SITE_NATIVE_CALLEE | CALL_SITE_DEEP_CALLEE),
    };
}

static int compare_names(const struct profile *profile, uint32_t a, uint32_t b)
{
    const struct string_table *names = &profile->tree.names;
    return strcmp(a == NO_ID ? "" : strings_text(names, a), b == NO_ID ? "" : strings_text(names, b));
}

int call_site_compare(const struct profile *profile, const struct call_site *a, const struct call_site *b)
{
    int order = compare_names(profile, a->function, b->function);
    if (order == 0)
        order = (a->line > b->line) - (a->line < b->line);
    if (order == 0)
        order = compare_names(profile, a->callee, b->callee);
    if (order == 0)
        order = (int)a->io_operation - (int)b->io_operation;
    return order != 0 ? order : (int)a->flags - (int)b->flags;
}
