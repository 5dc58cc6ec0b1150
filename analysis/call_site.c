#include "analysis/call_site.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/frame_origin.h"
#include "base/text.h"

enum place_flags {
    PLACE_NATIVE = 1,
    PLACE_NATIVE_CALL = 2,
    PLACE_TRUNCATED = 4, /* the application's frames may have been cut off */
};

enum { NAME_COLUMNS = 56 }; /* two of them fit into a line */

struct verdict {
    uint8_t origin;
    uint8_t words;
    bool native;
    bool in_jvm;
    bool worker_loop;
};

/* What is kept for each stack. It is small, since a profile has millions of stacks. */
struct trail {
    uint32_t best : 31; /* the deepest frame of the best origin, as a stack on the way to the root */
    uint32_t worker_loop : 1;
};

/* What the best frame led to. */
struct callees {
    uint32_t call; /* the outermost that is not glue, as a stack; STACK_ROOT if there is none */
    uint8_t words; /* the outermost: a socket's reader may end in a file's */
};

struct call_sites {
    const struct profile *profile;
    struct verdict *of_frame;
    struct trail *of_stack;
};

static const char *name_at(const struct profile *profile, uint32_t name)
{
    return strings_text(&profile->tree.names, name);
}

static struct verdict judge_frame(const struct profile *profile, const struct frame *frame)
{
    const char *function = name_at(profile, frame->function);
    const char *file = name_at(profile, frame->file);
    enum origin origin = origin_of(function, file);
    return (struct verdict){
        .origin = (uint8_t)origin,
        .words = origin < ORIGIN_LIBRARY ? (uint8_t)plain_words_of(function) : 0,
        .native = is_native_frame(function, file),
        .in_jvm = strcmp(file, "libjvm.so") == 0,
        .worker_loop = is_worker_loop(function),
    };
}

static const struct verdict *verdict_at(const struct call_sites *places, uint32_t stack)
{
    return &places->of_frame[node_at(places->profile, stack)->frame];
}

static struct trail follow(const struct call_sites *places, uint32_t stack)
{
    struct trail trail = places->of_stack[node_at(places->profile, stack)->parent];
    const struct verdict *verdict = verdict_at(places, stack);
    if (trail.best == STACK_ROOT || verdict->origin >= verdict_at(places, trail.best)->origin)
        trail.best = stack & INT32_MAX;
    if (verdict->worker_loop)
        trail.worker_loop = true;
    return trail;
}

static struct callees find_callees(const struct call_sites *places, uint32_t stack, uint32_t best)
{
    struct callees callees = {STACK_ROOT, 0};
    for (;; stack = node_at(places->profile, stack)->parent) {
        const struct verdict *verdict = verdict_at(places, stack);
        if (verdict->words)
            callees.words = verdict->words;
        if (stack == best)
            return callees;
        if (verdict->origin != ORIGIN_SYNTHETIC)
            callees.call = stack;
    }
}

struct call_sites *places_new(const struct profile *profile)
{
    const struct call_tree *tree = &profile->tree;
    struct call_sites *places = malloc(sizeof *places);
    if (!places)
        return NULL;
    *places = (struct call_sites){profile, calloc(tree->frames.count, sizeof(struct verdict)),
                                  calloc(tree->nodes.count, sizeof(struct trail))};
    if (!places->of_frame || !places->of_stack) {
        places_free(places);
        return NULL;
    }
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        places->of_frame[frame] = judge_frame(profile, frame_at(profile, frame));
    for (uint32_t stack = STACK_ROOT + 1; stack < tree->nodes.count; stack++)
        places->of_stack[stack] = follow(places, stack);
    return places;
}

void places_free(struct call_sites *places)
{
    if (!places)
        return;
    free(places->of_frame);
    free(places->of_stack);
    free(places);
}

struct call_site place_of(const struct call_sites *places, uint32_t stack)
{
    if (stack == STACK_ROOT)
        return NO_CALL_SITE;
    const struct profile *profile = places->profile;
    const struct trail *trail = &places->of_stack[stack];
    struct callees callees = find_callees(places, stack, trail->best);
    const struct node *node = node_at(profile, trail->best);
    const struct frame *frame = frame_at(profile, node->frame);
    const struct verdict *best = verdict_at(places, trail->best);
    struct call_site place = {frame->function, frame->line, NO_ID, callees.words,
                              best->native ? PLACE_NATIVE : 0};
    if (node->root_kind == ROOT_TRUNCATED && node->parent != STACK_ROOT && best->origin != ORIGIN_APPLICATION)
        place.flags |= PLACE_TRUNCATED;
    if (callees.call == STACK_ROOT)
        return place;
    /* Plain words say more than the stream that was read. Nobody calls the JVM's runtime on purpose. */
    const struct verdict *call = verdict_at(places, callees.call);
    if (call->in_jvm || (callees.words && call->origin == ORIGIN_JDK_IO))
        return place;
    place.call = frame_at(profile, node_at(profile, callees.call)->frame)->function;
    place.flags |= call->native ? PLACE_NATIVE_CALL : 0;
    return place;
}

bool is_under_worker_loop(const struct call_sites *places, uint32_t stack)
{
    return places->of_stack[stack].worker_loop;
}

struct call_site place_method(struct call_site place)
{
    return (struct call_site){place.function, 0, NO_ID, 0, place.flags & ~(uint32_t)PLACE_NATIVE_CALL};
}

/* What follows the last dot before end. */
static const char *after_package(const char *name, const char *end)
{
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    return dot ? dot + 1 : name;
}

/* "shop.Orders$$SpringCGLIB$$0.load" becomes "Orders.load". */
static struct text_line short_function(const char *name, bool native)
{
    struct text_line line = {0};
    const char *method = strrchr(name, '.');
    if (native || *name == '[' || !method) {
        line_add(&line, name);
        return line;
    }
    const char *type = after_package(name, method);
    if (memmem(type, (size_t)(method - type), "$ConditionObject", strlen("$ConditionObject"))) {
        line_format(&line, "Condition%s", method);
        return line;
    }
    const char *generated = memmem(type, (size_t)(method - type), "$$", 2);
    line_add_bytes(&line, type, (size_t)((generated && generated > type ? generated : method) - type),
                   NAME_COLUMNS - 16);
    line_add(&line, method);
    return line;
}

/* A lock of the JDK goes by its own class, not by that of the synchronizer inside it. */
static struct text_line short_lock(const char *type)
{
    const char *end = type + strlen(type);
    const char *literal = find_suffix(type, ".class");
    const char *start = after_package(type, literal ? literal : end);
    if (starts_with(type, "java.") && find_suffix(type, "Sync"))
        end = strchrnul(start, '$');
    struct text_line line = {0};
    if (*type == '[' && !find_suffix(type, "]") && !literal)
        line_add(&line, "an array");
    else
        line_add_bytes(&line, start, (size_t)(end - start), NAME_COLUMNS);
    return line;
}

/* "ReentrantLock.lock on ReentrantLock" would say it twice. */
static void spell_call(const struct profile *profile, const struct call_site *place,
                       const struct text_line *lock, struct text_line *line)
{
    if (place->call != NO_ID) {
        struct text_line call =
            short_function(name_at(profile, place->call), place->flags & PLACE_NATIVE_CALL);
        bool of_lock = lock && strncmp(call.text, lock->text, lock->bytes) == 0 &&
                       strcmp(call.text + lock->bytes, ".lock") == 0;
        if (!of_lock) {
            line_add(line, " > ");
            line_add_cut(line, call.text, NAME_COLUMNS);
        }
    }
    if (place->words)
        line_format(line, " > %s", plain_words_text(place->words));
}

void place_spell_call(const struct profile *profile, const struct call_site *place, struct text_line *line)
{
    spell_call(profile, place, NULL, line);
}

void place_spell(const struct profile *profile, const struct call_site *place, uint32_t last_line,
                 const char *lock_type, struct text_line *line)
{
    const char *function = place->function == NO_ID ? "[no stack]" : name_at(profile, place->function);
    if (place->flags & PLACE_TRUNCATED)
        line_add(line, "[truncated] > ");
    line_add_cut(line, short_function(function, place->flags & PLACE_NATIVE).text, NAME_COLUMNS);
    if ((int32_t)place->line > 0)
        line_format(line, last_line > place->line ? ":%u-%u" : ":%u", place->line, last_line);
    struct text_line lock = lock_type ? short_lock(lock_type) : (struct text_line){0};
    spell_call(profile, place, lock_type ? &lock : NULL, line);
    if (lock_type)
        line_format(line, " on %s", lock.text);
}
