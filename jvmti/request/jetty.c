#include "jvmti/request/jetty.h"

#include "base/hash.h"
#include "base/text.h"

uintptr_t jetty_channel_of(uintptr_t connection)
{
    return object_follow(connection,
                         object_field_address(connection, "_channel", 'L') ? "_channel" : "_httpChannel");
}

static bool is_of_12(uintptr_t channel)
{
    return object_field_address(channel, "_handling", 'L');
}

bool jetty_is_readable(uintptr_t channel)
{
    if (!object_field_address(channel, "_request", 'L'))
        return false;
    return is_of_12(channel) || object_field_address(channel, "_requests", 'L');
}

/* Jetty 12 makes a new object for each request, and notes the thread that handles it. */
static struct http_request request_of_12(uintptr_t channel, uintptr_t thread)
{
    uintptr_t request = object_follow(channel, "_request");
    uintptr_t handling = object_follow(channel, "_handling");
    if (handling != thread)
        return (struct http_request){.object = handling == OOP_NEEDS_BARRIER ? handling : 0};
    return (struct http_request){.object = request,
                                 .serial = (uint64_t)object_number(request, "_headersNanoTime")};
}

/* Older versions use one Request for all of a connection's requests, and count them. The count rises before
 * the state becomes HANDLING, and the state is read last. */
static struct http_request request_of_9(uintptr_t channel)
{
    enum { HANDLING = 1 }; /* the ordinal */
    uintptr_t request = object_follow(channel, "_request");
    uintptr_t counter = object_follow(channel, "_requests");
    int64_t count = object_number(counter, "value");
    uint64_t serial =
        hash_word(hash_word(0, (uint64_t)object_number(request, "_timeStamp")), (uint64_t)count);
    uintptr_t state = object_follow(object_follow(channel, "_state"), "_state");
    if (state == OOP_NEEDS_BARRIER || counter == OOP_NEEDS_BARRIER)
        return (struct http_request){.object = OOP_NEEDS_BARRIER};
    if (object_number(state, "ordinal") != HANDLING)
        return (struct http_request){0};
    return (struct http_request){.object = request, .serial = serial};
}

struct http_request jetty_request_of(uintptr_t channel, uintptr_t thread)
{
    if (!is_object(channel))
        return (struct http_request){.object = channel};
    struct http_request request = is_of_12(channel) ? request_of_12(channel, thread) : request_of_9(channel);
    request.jetty_channel = channel;
    return request;
}

bool jetty_stays_on_thread(uintptr_t channel)
{
    return is_of_12(channel) || object_flag(object_follow(channel, "_state"), "_initial");
}

/* Before 12, a channel does not note its thread. A thread that is leaving a connection still has it in the
 * ThreadLocal when another begins the next request on it, so only the link shows when it has gone. */
struct http_witnesses jetty_witnesses(const struct http_request *found)
{
    uintptr_t channel = found->jetty_channel;
    struct http_witnesses witnesses = {.objects = {keep_object(channel), keep_object(found->object)}};
    if (is_of_12(channel)) {
        witnesses.fields[0] = witness_of_reference(object_field_address(channel, "_request", 'L'));
        witnesses.fields[1] = witness_of_reference(object_field_address(channel, "_handling", 'L'));
        witnesses.count = 2;
        return witnesses;
    }
    uintptr_t counter = object_follow(channel, "_requests");
    uintptr_t state = object_follow(channel, "_state");
    witnesses.objects[2] = keep_object(counter);
    witnesses.objects[3] = keep_object(state);
    witnesses.fields[0] = witness_of(object_field_address(counter, "value", 'J'), UINT64_MAX);
    witnesses.fields[1] = witness_of_reference(object_field_address(state, "_state", 'L'));
    witnesses.fields[2] = witness_of(object_field_address(state, "_initial", 'Z'), UINT8_MAX);
    witnesses.fields[3] = found->link;
    if (witnesses.fields[0].address && witnesses.fields[2].value && found->link.address)
        witnesses.count = 4;
    return witnesses;
}

/* An asynchronous request comes to a thread several times, and each visit counts from when it is seen. */
int64_t jetty_start_ns(uintptr_t request)
{
    if (object_follow(request, "_async"))
        return 0;
    int64_t nanos = object_number(request, "_headersNanoTime"); /* System.nanoTime is the monotonic clock */
    return nanos > 0 ? nanos : monotonic_from_millis(object_number(request, "_timeStamp"));
}

/* Some objects wrap the one that has the map, in a field of the same name as the request's. */
static uintptr_t attributes_of(uintptr_t request)
{
    enum { MAX_WRAPPERS = 4 };
    uintptr_t holder = request;
    for (int i = 0; i < MAX_WRAPPERS && object_field_address(holder, "_attributes", 'L'); i++)
        holder = object_follow(holder, "_attributes");
    return object_follow(object_follow(holder, "_map"), "value");
}

/* Jetty 9 does not note the pattern that matched. The request's servletPath may be the raw path, so it only
 * serves to choose among the configured patterns. */
static void find_mapping(uintptr_t request, uintptr_t holder, char mapping[JVM_ENDPOINT_BYTES])
{
    enum { MAX_MAPPINGS = 256, MAX_PATTERNS = 16 };
    char path[JVM_ENDPOINT_BYTES] = "";
    char name[JVM_ENDPOINT_BYTES] = "";
    if (!append_string(path, sizeof path, object_follow(request, "_servletPath")) ||
        !append_string(name, sizeof name, object_follow(holder, "_name")))
        return;
    uintptr_t handler = object_follow(holder, "_servletHandler");
    struct references mappings = references_of(object_follow(handler, "_servletMappings"), MAX_MAPPINGS);
    for (uint32_t i = 0; i < mappings.count; i++) {
        uintptr_t entry = reference_at(references_address(mappings, i));
        if (!string_equals(object_follow(entry, "_servletName"), name))
            continue;
        struct references patterns = references_of(object_follow(entry, "_pathSpecs"), MAX_PATTERNS);
        for (uint32_t j = 0; j < patterns.count; j++) {
            append_string(mapping, JVM_ENDPOINT_BYTES, reference_at(references_address(patterns, j)));
            const char *rest = starts_with(mapping, path) ? mapping + strlen(path) : NULL;
            if (rest && (!*rest || (rest[0] == '/' && strcmp(rest + 1, "*") == 0)))
                return;
            mapping[0] = '\0';
        }
    }
}

static bool is_servlet_channel_key(uintptr_t key)
{
    char name[80] = "";
    return append_string(name, sizeof name, key) && find_suffix(name, ".servlet.ServletChannel");
}

/* Where the request has gone. A member is 0 if it is not known yet. */
struct target {
    uintptr_t context; /* an inner object of the ContextHandler */
    uintptr_t holder;  /* the ServletHolder */
    uintptr_t pattern; /* a String; always 0 in Jetty 9 */
};

/* A connection keeps its ServletChannel, which has a request only while one is in the context. */
static struct target target_of_12(uintptr_t request)
{
    uintptr_t cache = object_follow(object_follow(request, "_httpChannelState"), "_cache");
    uintptr_t channel = map_find(object_follow(cache, "_map"), is_servlet_channel_key);
    uintptr_t match = object_follow(object_follow(channel, "_servletContextRequest"), "_matchedResource");
    return (struct target){.context = object_follow(channel, "_context"),
                           .holder = object_follow(object_follow(match, "resource"), "_servletHolder"),
                           .pattern = object_follow(object_follow(match, "pathSpec"), "_declaration")};
}

/* Unlike _context, _errorContext stays after the servlet has returned. */
static struct target target_of_9(uintptr_t request)
{
    uintptr_t context = object_follow(request, "_errorContext");
    return (struct target){.context = context ? context : object_follow(request, "_context"),
                           .holder = object_follow(request, "_scope"),
                           .pattern =
                               object_follow(object_follow(request, "_servletPathMapping"), "_pattern")};
}

static void read_servlet(uintptr_t request, struct target target, const char *method,
                         const char *context_path, struct endpoint *endpoint)
{
    char servlet[JVM_ENDPOINT_BYTES] = "";
    char mapping[JVM_ENDPOINT_BYTES] = "";
    if (!append_string(servlet, sizeof servlet, object_follow(target.holder, "_className")))
        return;
    if (!append_string(mapping, sizeof mapping, target.pattern))
        find_mapping(request, target.holder, mapping);
    endpoint_from_servlet(endpoint, method, context_path, mapping, servlet);
}

void jetty_read_endpoint(uintptr_t request, bool uses_path, struct endpoint *endpoint)
{
    uintptr_t route = uses_path ? 0 : spring_route(attributes_of(request));
    if (!uses_path && !route && knows_servlet(endpoint))
        return;
    char method[METHOD_BYTES] = "";
    char path[JVM_ENDPOINT_BYTES] = "";
    uintptr_t line = object_follow(request, "_metaData");
    if (!append_string(method, sizeof method, object_follow(line, "_method")))
        return;
    if (uses_path) {
        append_string(path, sizeof path, object_follow(object_follow(line, "_uri"), "_path"));
        endpoint_from_path(endpoint, method, path);
        return;
    }
    bool is_12 = object_field_address(request, "_httpChannelState", 'L');
    struct target target = is_12 ? target_of_12(request) : target_of_9(request);
    uintptr_t context_path = object_follow(object_follow(target.context, "this$0"), "_contextPath");
    /* A request that is leaving its context still has its servlet and its route for a moment. */
    if (context_path == OOP_NEEDS_BARRIER || (!is_12 && !target.context))
        return;
    if (context_path && !string_equals(context_path, "/") && !append_string(path, sizeof path, context_path))
        return;
    if (append_string(path, sizeof path, route))
        endpoint_from_route(endpoint, method, path);
    else
        read_servlet(request, target, method, path, endpoint);
}
