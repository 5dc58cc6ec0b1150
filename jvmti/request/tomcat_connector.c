#include "jvmti/request/tomcat_connector.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

struct tomcat *tomcat_new(void)
{
    return calloc(1, sizeof(struct tomcat));
}

void tomcat_free(struct tomcat *tomcat)
{
    for (uint32_t i = 0; tomcat && i < MAX_CONNECTORS; i++) {
        free(tomcat->connectors[i].slots);
        free(tomcat->connectors[i].index);
    }
    free(tomcat);
}

/* Two threads that report one acceptor at once try the same free connector, so it is not added twice. */
void tomcat_add_acceptor(struct tomcat *tomcat, uintptr_t thread_id)
{
    for (uint32_t i = 0; i < MAX_CONNECTORS; i++)
        if (tomcat->connectors[i].acceptor == thread_id)
            return;
    for (uint32_t i = 0; i < MAX_CONNECTORS; i++) {
        uintptr_t found = 0;
        if (!atomic_compare_exchange_strong(&tomcat->connectors[i].acceptor, &found, thread_id) &&
            found != thread_id)
            continue;
        uint32_t count = tomcat->connector_count;
        while (count <= i && !atomic_compare_exchange_weak(&tomcat->connector_count, &count, i + 1))
            continue;
        return;
    }
}

bool tomcat_is_unreadable(const struct tomcat *tomcat)
{
    return tomcat->is_unreadable;
}

static bool reserve_slots(struct connector *connector, uint32_t count)
{
    uint32_t capacity = connector->slot_capacity ? connector->slot_capacity : 16;
    while (capacity < count)
        capacity *= 2;
    if (capacity == connector->slot_capacity)
        return true;
    struct slot *slots = oom_check(calloc(capacity, sizeof *slots));
    struct index_entry *index = oom_check(calloc(2 * (size_t)capacity, sizeof *index));
    if (!slots || !index) {
        free(slots);
        free(index);
        return false;
    }
    if (connector->slots)
        memcpy(slots, connector->slots, connector->slot_capacity * sizeof *slots);
    free(connector->slots);
    free(connector->index);
    connector->slots = slots;
    connector->index = index;
    connector->slot_capacity = capacity;
    return true;
}

static bool learn_layout(struct connector *connector, uintptr_t info, uintptr_t request)
{
    uintptr_t count = object_field_address(info, "requestCount", 'I');
    connector->info_class = heap_class_of(info);
    connector->request_class = heap_class_of(request);
    connector->count_offset = count - info;
    return count && tomcat_find_fields(request, &connector->fields);
}

/* False if the fields are not as expected. */
static bool read_slots(struct connector *connector, uintptr_t list)
{
    connector->list_changes = object_number(list, "modCount");
    struct references infos = list_items(list, MAX_PROCESSORS);
    connector->is_whole =
        object_follow(list, "elementData") != OOP_NEEDS_BARRIER && reserve_slots(connector, infos.count);
    connector->slot_count = connector->is_whole ? infos.count : 0;
    bool has_layout = false;
    for (uint32_t i = 0; i < connector->slot_count; i++) {
        struct slot *slot = &connector->slots[i];
        uintptr_t info = reference_at(references_address(infos, i));
        uintptr_t request = object_follow(info, "req");
        slot->info = slot->request = 0;
        if (request == OOP_NEEDS_BARRIER)
            connector->is_whole = false;
        if (!is_object(request))
            continue;
        if (!has_layout && !learn_layout(connector, info, request))
            return false;
        has_layout = true;
        slot->info = info;
        slot->request = request;
    }
    return true;
}

/* An executor from server.xml wraps the real one. */
static uintptr_t executor_of(uintptr_t endpoint)
{
    uintptr_t executor = object_follow(endpoint, "executor");
    return object_field_address(executor, "executor", 'L') ? object_follow(executor, "executor") : executor;
}

void connector_read(struct tomcat *tomcat, struct connector *connector, uint32_t gcs)
{
    uintptr_t acceptor = thread_runnable(heap_thread_object(connector->acceptor));
    bool has_ended = acceptor != OOP_NEEDS_BARRIER && library_class_of(acceptor) != CLASS_TOMCAT_ACCEPTOR;
    uintptr_t endpoint = has_ended ? 0 : object_follow(acceptor, "endpoint");
    uintptr_t executor = executor_of(endpoint);
    uintptr_t group = object_follow(object_follow(endpoint, "handler"), "global");
    uintptr_t list = object_follow(group, "processors");
    connector->slot_count = 0;
    connector->is_whole = false;
    bool is_expected = list == OOP_NEEDS_BARRIER ||
                       (object_is_a(list, "java/util/ArrayList") && read_slots(connector, list));
    if (!is_expected) {
        endpoint = executor = group = list = 0;
        connector->slot_count = 0;
        connector->is_whole = true;
    }
    if (executor == OOP_NEEDS_BARRIER)
        connector->is_whole = false;
    connector->endpoint = keep_object(endpoint);
    connector->executor = keep_object(executor);
    connector->group = keep_object(group);
    connector->list = keep_object(list);
    connector->gcs = gcs;
    connector->read_ns = monotonic_ns();
    connector->indexed_ns = 0;
    connector->is_read = reads_hold(gcs);
    if (connector->is_read && has_ended) {
        connector->is_read = connector->has_counted = false;
        connector->slot_count = 0;
        connector->acceptor = 0;
    } else if (connector->is_read && !is_expected) {
        tomcat->is_unreadable = true;
    }
}

bool connector_refresh(struct tomcat *tomcat, struct connector *connector, uint32_t gcs)
{
    if (connector->acceptor && (!connector->is_read || connector->gcs != gcs))
        connector_read(tomcat, connector, gcs);
    return connector->is_read;
}

/* Whether to try again for what ZGC was about to move. */
static bool is_retry_due(const struct connector *connector)
{
    const int64_t gap_for_each_slot_ns = 10 * NS_PER_US; /* some hundred times what reading it takes */
    return !connector->is_whole &&
           monotonic_ns() - connector->read_ns > NS_PER_MS + gap_for_each_slot_ns * connector->slot_count;
}

void connector_check_for_changes(struct tomcat *tomcat, struct connector *connector, uint32_t gcs,
                                 int64_t now_ns)
{
    const int64_t longest_gap_ns = NS_PER_S; /* finds a connector that has stopped or has a new executor */
    uintptr_t list = kept_address(connector->list);
    bool has_changed = connector->list.address && object_number(list, "modCount") != connector->list_changes;
    if (has_changed || is_retry_due(connector) || now_ns - connector->read_ns > longest_gap_ns)
        connector_read(tomcat, connector, gcs);
}

enum tomcat_answer tomcat_has(struct tomcat *tomcat, uint32_t gcs, uintptr_t executor_or_endpoint)
{
    enum tomcat_answer answer = TOMCAT_NO;
    for (uint32_t i = 0; i < tomcat->connector_count; i++) {
        struct connector *connector = &tomcat->connectors[i];
        if (!connector_refresh(tomcat, connector, gcs))
            continue;
        bool is_lost = connector->executor.address && !kept_address(connector->executor);
        is_lost |= connector->endpoint.address && !kept_address(connector->endpoint);
        if (is_lost || is_retry_due(connector))
            connector_read(tomcat, connector, gcs);
        if (kept_address(connector->executor) == executor_or_endpoint ||
            kept_address(connector->endpoint) == executor_or_endpoint)
            return TOMCAT_YES;
        if (!connector->is_whole && !connector->executor.address)
            answer = TOMCAT_NOT_NOW;
    }
    return answer;
}
