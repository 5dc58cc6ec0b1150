/* The part of tomcat.h that reads one org.apache.coyote.Request. */
#include <string.h>

#include "base/hash.h"
#include "jvmti/request/tomcat.h"

/* Tomcat 9 has the milliseconds. */
bool tomcat_find_fields(uintptr_t request, struct tomcat_fields *fields)
{
    uintptr_t thread_id = object_field_address(request, "threadId", 'J');
    uintptr_t start = object_field_address(request, "startTimeNanos", 'J');
    *fields = (struct tomcat_fields){.thread_id = (uint16_t)(thread_id - request), .has_nanos = start != 0};
    if (!start)
        start = object_field_address(request, "startTime", 'J');
    fields->start = (uint16_t)(start - request);
    if (fields->has_nanos || !start)
        return thread_id && start;
    uintptr_t info_at = object_field_address(request, "reqProcessorMX", 'L');
    fields->info = (uint16_t)(info_at - request);
    return thread_id && info_at;
}

/* Several requests can begin in one millisecond, so Tomcat 9 also needs the processor's count. */
uint64_t tomcat_serial_by(const struct tomcat_fields *fields, uintptr_t request, int64_t thread_id)
{
    uint64_t serial = hash_word(0, safe_read_word(request + fields->start));
    if (!fields->has_nanos)
        serial =
            hash_word(serial, (uint64_t)object_number(heap_field(request, fields->info), "requestCount"));
    return (int64_t)safe_read_word(request + fields->thread_id) == thread_id ? serial | 1 : 0;
}

uint64_t tomcat_serial(uintptr_t request, int64_t thread_id)
{
    struct tomcat_fields fields;
    return tomcat_find_fields(request, &fields) ? tomcat_serial_by(&fields, request, thread_id) : 0;
}

struct http_witnesses tomcat_witnesses(uintptr_t request)
{
    struct tomcat_fields fields;
    if (!tomcat_find_fields(request, &fields))
        return (struct http_witnesses){0};
    struct http_witnesses witnesses = {.count = 2,
                                       .fields = {witness_of(request + fields.start, UINT64_MAX),
                                                  witness_of(request + fields.thread_id, UINT64_MAX)}};
    witnesses.objects[0] = keep_object(request);
    if (fields.has_nanos)
        return witnesses;
    uintptr_t info = heap_field(request, fields.info);
    uintptr_t count = object_field_address(info, "requestCount", 'I');
    witnesses.objects[1] = keep_object(info);
    witnesses.fields[2] = witness_of_int(count);
    witnesses.count = count ? 3 : 0;
    return witnesses;
}

/* The org.apache.catalina.connector.Request, which CoyoteAdapter keeps in a note. */
static uintptr_t servlet_request(uintptr_t request)
{
    enum { ADAPTER_NOTE = 1 };
    struct references notes = references_of(object_follow(request, "notes"), ADAPTER_NOTE + 1);
    return notes.count > ADAPTER_NOTE ? reference_at(references_address(notes, ADAPTER_NOTE)) : 0;
}

/* An asynchronous request comes to a thread several times, and each visit counts from when it is seen. */
int64_t tomcat_start_ns(uintptr_t request)
{
    struct tomcat_fields fields;
    if (object_follow(servlet_request(request), "asyncContext") || !tomcat_find_fields(request, &fields))
        return 0;
    int64_t start = (int64_t)safe_read_word(request + fields.start);
    if (!fields.has_nanos)
        return monotonic_from_millis(start);
    return start > 0 ? start : 0;
}

/* A MessageBytes holds a String, or a range of bytes or chars. */
static bool append_message(char *text, size_t size, uintptr_t message)
{
    enum { T_STR = 1, T_BYTES = 2, T_CHARS = 3 };
    int64_t type = object_number(message, "type");
    if (type == T_STR)
        return append_string(text, size, object_follow(message, "strValue"));
    if (type != T_BYTES && type != T_CHARS)
        return false;
    uintptr_t chunk = object_follow(message, type == T_BYTES ? "byteC" : "charC");
    uintptr_t array = object_follow(chunk, "buff");
    if (type == T_BYTES)
        return append_bytes(text, size, array, object_number(chunk, "start"), object_number(chunk, "end"));
    return append_chars(text, size, array, object_number(chunk, "start"), object_number(chunk, "end"));
}

/* After an exact match or one by prefix, wrapperPath is the configured pattern without its star. After any
 * other, it is the raw path. The mapper sets matchType last. */
static void read_servlet(uintptr_t mapping_data, const char *method, const char *context_path,
                         struct endpoint *endpoint)
{
    char servlet[JVM_ENDPOINT_BYTES] = "";
    char mapping[JVM_ENDPOINT_BYTES] = "";
    char match[16] = "";
    uintptr_t match_type = object_follow(mapping_data, "matchType");
    if (!append_string(match, sizeof match, object_follow(match_type, "name")))
        return;
    bool is_prefix = strcmp(match, "PATH") == 0;
    if (is_prefix || strcmp(match, "EXACT") == 0)
        append_message(mapping, sizeof mapping, object_follow(mapping_data, "wrapperPath"));
    if (is_prefix)
        append_text(mapping, sizeof mapping, "/*");
    /* The JSP servlet's prefix match puts the raw path there. */
    if (object_flag(mapping_data, "jspWildCard"))
        mapping[0] = '\0';
    uintptr_t wrapper = object_follow(mapping_data, "wrapper");
    /* The wrapper of Tomcat.addServlet has only an instance. */
    if (!append_string(servlet, sizeof servlet, object_follow(wrapper, "servletClass")))
        append_class_name(servlet, sizeof servlet, object_follow(wrapper, "existing"));
    if (object_follow(mapping_data, "matchType") == match_type)
        endpoint_from_servlet(endpoint, method, context_path, mapping, servlet);
}

void tomcat_read_endpoint(uintptr_t request, bool uses_path, struct endpoint *endpoint)
{
    uintptr_t outer = uses_path ? 0 : servlet_request(request);
    uintptr_t route = spring_route(object_follow(outer, "attributes"));
    if (!uses_path && !route && knows_servlet(endpoint))
        return;
    char method[METHOD_BYTES] = "";
    char path[JVM_ENDPOINT_BYTES] = "";
    if (!append_message(method, sizeof method, object_follow(request, "methodMB")))
        return;
    if (uses_path) {
        append_message(path, sizeof path, object_follow(request, "uriMB"));
        endpoint_from_path(endpoint, method, path);
        return;
    }
    uintptr_t mapping_data = object_follow(outer, "mappingData");
    uintptr_t context_path = object_follow(object_follow(mapping_data, "context"), "path");
    if (!is_object(context_path))
        return;
    append_string(path, sizeof path, context_path);
    if (append_string(path, sizeof path, route))
        endpoint_from_route(endpoint, method, path);
    else
        read_servlet(mapping_data, method, path, endpoint);
}
