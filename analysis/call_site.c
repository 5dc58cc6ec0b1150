#include "analysis/call_site.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/frame_origin.h"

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
    uint8_t io_operation; /* the outermost, since a socket read may end in a file read */
};

struct call_sites {
    const struct profile *profile;
    struct frame_class *classes; /* indexed by frame */
    struct site_path *paths;     /* indexed by stack */
};

static struct frame_class classify_frame(const struct profile *profile, const struct frame *frame)
{
    const char *function = strings_text(&profile->tree.names, frame->function);
    const char *file = strings_text(&profile->tree.names, frame->file);
    enum frame_origin origin = frame_origin_of(function, file);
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

/* The path of the stack's caller must be known already. */
static struct site_path extend_path(const struct call_sites *sites, uint32_t stack)
{
    struct site_path path = sites->paths[node_at(sites->profile, stack)->parent];
    const struct frame_class *leaf = class_of_leaf(sites, stack);
    if (path.site_stack == STACK_ROOT || leaf->origin >= class_of_leaf(sites, path.site_stack)->origin)
        path.site_stack = stack & INT32_MAX;
    if (leaf->is_worker_loop)
        path.has_worker_loop = true;
    return path;
}

struct call_sites *call_sites_new(const struct profile *profile)
{
    const struct call_tree *tree = &profile->tree;
    struct call_sites *sites = malloc(sizeof *sites);
    if (!sites)
        return NULL;
    *sites = (struct call_sites){
        .profile = profile,
        .classes = calloc(tree->frames.count, sizeof(struct frame_class)),
        .paths = calloc(tree->nodes.count, sizeof(struct site_path)),
    };
    if (!sites->classes || !sites->paths) {
        call_sites_free(sites);
        return NULL;
    }
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        sites->classes[frame] = classify_frame(profile, frame_at(profile, frame));
    for (uint32_t stack = STACK_ROOT + 1; stack < tree->nodes.count; stack++)
        sites->paths[stack] = extend_path(sites, stack);
    return sites;
}

void call_sites_free(struct call_sites *sites)
{
    if (!sites)
        return;
    free(sites->classes);
    free(sites->paths);
    free(sites);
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
        if (leaf->origin != ORIGIN_SYNTHETIC)
            callees.stack = stack;
    }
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
    if (node->root_kind == ROOT_TRUNCATED && node->parent != STACK_ROOT &&
        caller->origin != ORIGIN_APPLICATION)
        site.flags |= CALL_SITE_TRUNCATED;
    if (callees.stack == STACK_ROOT)
        return site;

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

bool is_under_worker_loop(const struct call_sites *sites, uint32_t stack)
{
    return sites->paths[stack].has_worker_loop;
}

struct call_site call_site_method(struct call_site site)
{
    return (struct call_site){
        .function = site.function,
        .callee = NO_ID,
        .flags = site.flags & ~(uint32_t)CALL_SITE_NATIVE_CALLEE,
    };
}
