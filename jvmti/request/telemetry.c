#include "jvmti/request/telemetry.h"

#include "base/text.h"

enum { MAX_CONTEXT_ITEMS = 64 };
enum span_kind { SPAN_INTERNAL, SPAN_SERVER, SPAN_CLIENT, SPAN_PRODUCER, SPAN_CONSUMER }; /* the ordinals */

/* What a context holds. Besides the current span, OpenTelemetry's instrumentation keeps the root span and the
 * latest of each kind in it. */
struct contents {
    uintptr_t root, other_span, route_state;
    bool is_partial; /* ZGC has hidden what may be the root */
};

static bool is_root(uintptr_t span)
{
    uintptr_t parent = object_follow(span, "parentSpanContext");
    if (object_ordinal(span, "kind") == SPAN_SERVER)
        return true;
    return is_object(parent) && (object_flag(parent, "remote") || !object_flag(parent, "valid"));
}

/* `entries` has a key, its value, the next key and so on. Older entries come first. */
static struct contents contents_of(uintptr_t context)
{
    struct contents contents = {0};
    struct references entries = references_of(object_follow(context, "entries"), MAX_CONTEXT_ITEMS);
    for (uint32_t i = 1; i < entries.count; i += 2) {
        uintptr_t value = reference_at(references_address(entries, i));
        enum library_class class = library_class_of(value);
        contents.is_partial |= value == OOP_NEEDS_BARRIER;
        if (class == CLASS_ROUTE_STATE)
            contents.route_state = value;
        if (class != CLASS_SDK_SPAN && class != CLASS_PROPAGATED_SPAN)
            continue;
        contents.is_partial |= object_follow(value, "kind") == OOP_NEEDS_BARRIER;
        if (!contents.root && class == CLASS_SDK_SPAN && is_root(value))
            contents.root = value;
        else if (!contents.other_span)
            contents.other_span = value;
    }
    return contents;
}

static bool copy_id(char *text, size_t size, uintptr_t string)
{
    text[0] = '\0';
    append_string(text, size, string);
    return strspn(text, HEX_DIGITS) == size - 1 && strspn(text, "0") < size - 1;
}

/* False if a field is missing. A span that is not sampled is a PropagatedSpan. */
static bool read_ids(uintptr_t span, struct trace_ids *ids)
{
    uintptr_t context =
        object_follow(span, library_class_of(span) == CLASS_SDK_SPAN ? "context" : "spanContext");
    if (!copy_id(ids->trace_id, sizeof ids->trace_id, object_follow(context, "traceId")) ||
        !copy_id(ids->span_id, sizeof ids->span_id, object_follow(context, "spanId")))
        ids->trace_id[0] = ids->span_id[0] = '\0';
    return ids->trace_id[0] || context == OOP_NEEDS_BARRIER || object_field_address(context, "traceId", 'L');
}

static bool is_route_key(uintptr_t key)
{
    return string_equals(object_follow(key, "key"), "http.route");
}

static bool is_method_key(uintptr_t key)
{
    uintptr_t name = object_follow(key, "key");
    return string_equals(name, "http.request.method") || string_equals(name, "http.method");
}

/* The Java agent begins with the servlet's mapping, and puts the framework's route in its place later. */
static bool is_whole_route(const char *route)
{
    const char *star = find_suffix(route, "*");
    return *route && !(star && star > route && star[-1] == '/');
}

/* The instrumentation keeps the route in the context, and makes it an attribute only when the span ends. */
static void read_route(const struct contents *contents, struct endpoint *endpoint)
{
    char route[JVM_ENDPOINT_BYTES] = "";
    char method[METHOD_BYTES] = "";
    uintptr_t attributes = object_follow(contents->root, "attributes");
    if (contents->route_state)
        append_string(route, sizeof route, object_follow(contents->route_state, "route"));
    else
        append_string(route, sizeof route, map_find(attributes, is_route_key));
    if (!is_whole_route(route))
        return;
    if (!append_string(method, sizeof method, object_follow(contents->route_state, "method")))
        append_string(method, sizeof method, map_find(attributes, is_method_key));
    endpoint_from_route(endpoint, method, route);
    /* The method may be set later, or ZGC may have hidden it. With the lower rank, the route is read again.
     */
    if (!*method)
        endpoint->kind = JVM_ENDPOINT_SPAN;
}

/* Later versions have an enum, whose first constant is NOT_ENDED. */
static bool has_ended(uintptr_t span)
{
    return object_flag(span, "hasEnded") || object_ordinal(span, "hasEnded") > 0;
}

enum span_found telemetry_read(uintptr_t context, bool is_http, struct trace_ids *ids,
                               struct endpoint *endpoint)
{
    if (library_class_of(context) != CLASS_CONTEXT)
        return FOUND_NO_ROOT;
    if (!object_field_address(context, "entries", 'L'))
        return FOUND_OTHER_FIELDS;
    struct contents contents = contents_of(context);
    uintptr_t span = contents.root || contents.is_partial ? contents.root : contents.other_span;
    if (!span || (is_http && has_ended(span)))
        return FOUND_NO_ROOT;
    if (!read_ids(span, ids))
        return FOUND_OTHER_FIELDS;
    /* A query outside any other span is a root too, but is not what the thread works for. */
    int64_t kind = object_ordinal(contents.root, "kind");
    if (kind == SPAN_CLIENT || kind == SPAN_PRODUCER)
        return FOUND_NO_ROOT;
    if (endpoint->kind < JVM_ENDPOINT_ROUTE)
        read_route(&contents, endpoint);
    char name[JVM_ENDPOINT_BYTES] = "";
    if (endpoint->kind < JVM_ENDPOINT_SPAN &&
        append_string(name, sizeof name, object_follow(contents.root, "name")))
        endpoint_from_span_name(endpoint, name);
    return contents.root ? FOUND_ROOT : FOUND_NO_ROOT;
}
