#include "jvmti/request/tomcat.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/oom.h"

enum { MAX_CONNECTORS = 16, MAX_PROCESSORS = 1 << 17 };

/* One processor. */
struct slot {
    uintptr_t info, request; /* its RequestInfo and its Request; both 0 if they could not be read */
    uint64_t seen_serial;    /* of the latest request that was seen in it */
    uint64_t counted_visit;
};

struct index_entry {
    int64_t thread_id; /* 0 in a free entry */
    uint32_t slot;
};

struct connector {
    _Atomic uintptr_t acceptor; /* a thread's id, or 0 if this connector is free */

    /* The addresses are valid while gc_count() is gcs. */
    bool is_read, is_whole;
    uint32_t gcs;
    int64_t read_ns;
    struct kept endpoint, executor, group, list;
    int64_t list_changes; /* the list's modCount */
    uintptr_t info_class, request_class, count_offset;
    struct tomcat_fields fields;
    struct slot *slots;
    uint32_t slot_count, slot_capacity;

    /* From a thread's id to its slot, as of indexed_ns: a hash table with linear probing. */
    struct index_entry *index;
    int64_t indexed_ns;

    /* Counts of requests. They wrap around, as Tomcat's do. */
    bool has_counted;
    uint32_t ended, accounted; /* by Tomcat's count; and those that we have seen or reported as unseen */
    int64_t counted_ns;
};

struct tomcat {
    struct connector connectors[MAX_CONNECTORS];
    _Atomic uint32_t connector_count; /* none beyond has ever been used */
    _Atomic bool is_unreadable;
};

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

static uintptr_t request_in(const struct connector *connector, const struct slot *slot)
{
    return kept_address((struct kept){.address = slot->request, .type = connector->request_class});
}

static int64_t thread_id_in(const struct connector *connector, uintptr_t request)
{
    return request ? (int64_t)safe_read_word(request + connector->fields.thread_id) : 0;
}

/* ---- Reading a connector */

static uint32_t index_size(const struct connector *connector)
{
    return 2 * connector->slot_capacity;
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

static void read_connector(struct tomcat *tomcat, struct connector *connector, uint32_t gcs)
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

/* Whether the connector is in use. Its addresses are then valid. */
static bool refresh(struct tomcat *tomcat, struct connector *connector, uint32_t gcs)
{
    if (connector->acceptor && (!connector->is_read || connector->gcs != gcs))
        read_connector(tomcat, connector, gcs);
    return connector->is_read;
}

/* Whether to try again for what ZGC was about to move. */
static bool is_retry_due(const struct connector *connector)
{
    const int64_t gap_for_each_slot_ns = 10 * NS_PER_US; /* some hundred times what reading it takes */
    return !connector->is_whole &&
           monotonic_ns() - connector->read_ns > NS_PER_MS + gap_for_each_slot_ns * connector->slot_count;
}

/* Reads the connector again if it has changed, or if a part of it could not be read. */
static void check_for_changes(struct tomcat *tomcat, struct connector *connector, uint32_t gcs,
                              int64_t now_ns)
{
    const int64_t longest_gap_ns = NS_PER_S; /* finds a connector that has stopped or has a new executor */
    uintptr_t list = kept_address(connector->list);
    bool has_changed = connector->list.address && object_number(list, "modCount") != connector->list_changes;
    if (has_changed || is_retry_due(connector) || now_ns - connector->read_ns > longest_gap_ns)
        read_connector(tomcat, connector, gcs);
}

enum tomcat_answer tomcat_has(struct tomcat *tomcat, uint32_t gcs, uintptr_t executor_or_endpoint)
{
    enum tomcat_answer answer = TOMCAT_NO;
    for (uint32_t i = 0; i < tomcat->connector_count; i++) {
        struct connector *connector = &tomcat->connectors[i];
        if (!refresh(tomcat, connector, gcs))
            continue;
        bool is_lost = connector->executor.address && !kept_address(connector->executor);
        is_lost |= connector->endpoint.address && !kept_address(connector->endpoint);
        if (is_lost || is_retry_due(connector))
            read_connector(tomcat, connector, gcs);
        if (kept_address(connector->executor) == executor_or_endpoint ||
            kept_address(connector->endpoint) == executor_or_endpoint)
            return TOMCAT_YES;
        if (!connector->is_whole && !connector->executor.address)
            answer = TOMCAT_NOT_NOW;
    }
    return answer;
}

/* ---- Finding a thread's request */

/* The entry with that id, or else the free one where it belongs. */
static struct index_entry *find_entry(const struct connector *connector, int64_t thread_id)
{
    uint32_t mask = index_size(connector) - 1;
    uint32_t at = (uint32_t)hash_word(0, (uint64_t)thread_id) & mask;
    while (connector->index[at].thread_id && connector->index[at].thread_id != thread_id)
        at = (at + 1) & mask;
    return &connector->index[at];
}

/* False if Shenandoah has moved a request out of sight. */
static bool build_index(struct connector *connector)
{
    if (connector->slot_count == 0)
        return true;
    memset(connector->index, 0, index_size(connector) * sizeof *connector->index);
    for (uint32_t i = 0; i < connector->slot_count; i++) {
        uintptr_t request = request_in(connector, &connector->slots[i]);
        if (!request && connector->slots[i].request)
            return false;
        int64_t thread_id = thread_id_in(connector, request);
        if (thread_id > 0)
            *find_entry(connector, thread_id) = (struct index_entry){.thread_id = thread_id, .slot = i};
    }
    return true;
}

/* Builds the index again, unless that would take more than a small part of the time since it was last built.
 */
static bool renew_index(struct tomcat *tomcat, struct connector *connector, uint32_t gcs, bool is_worker)
{
    const int64_t gap_for_each_slot_ns = 250;
    int64_t gap_ns = gap_for_each_slot_ns * connector->slot_count + (is_worker ? 0 : 5 * NS_PER_MS);
    int64_t now_ns = monotonic_ns();
    if (now_ns - connector->indexed_ns < gap_ns)
        return false;
    check_for_changes(tomcat, connector, gcs, now_ns);
    if (!build_index(connector)) {
        read_connector(tomcat, connector, gcs);
        build_index(connector);
    }
    connector->indexed_ns = now_ns;
    return true;
}

static struct http_request request_at(struct connector *connector, uint32_t slot, int64_t thread_id)
{
    uintptr_t request = slot < connector->slot_count ? request_in(connector, &connector->slots[slot]) : 0;
    uint64_t serial = request ? tomcat_serial_by(&connector->fields, request, thread_id) : 0;
    if (!serial)
        return (struct http_request){0};
    connector->slots[slot].seen_serial = serial;
    return (struct http_request){.object = request, .serial = serial, .is_counted = true};
}

static struct http_request look_up(struct connector *connector, int64_t thread_id, uint32_t *slot)
{
    const struct index_entry *entry = connector->slot_count ? find_entry(connector, thread_id) : NULL;
    if (!entry || !entry->thread_id)
        return (struct http_request){0};
    *slot = entry->slot;
    return request_at(connector, entry->slot, thread_id);
}

struct http_request tomcat_request_of(struct tomcat *tomcat, uint32_t gcs, int64_t thread_id, bool is_worker,
                                      struct tomcat_place *place)
{
    struct http_request request = {0};
    struct connector *connector = &tomcat->connectors[place->connector];
    if (refresh(tomcat, connector, gcs))
        request = request_at(connector, place->slot, thread_id);
    bool is_whole = true;
    for (uint32_t i = 0; !request.object && i < tomcat->connector_count; i++) {
        connector = &tomcat->connectors[i];
        if (!refresh(tomcat, connector, gcs))
            continue;
        uint32_t slot = 0;
        request = look_up(connector, thread_id, &slot);
        if (!request.object && renew_index(tomcat, connector, gcs, is_worker))
            request = look_up(connector, thread_id, &slot);
        if (request.object)
            *place = (struct tomcat_place){.connector = i, .slot = slot};
        is_whole &= connector->is_whole;
    }
    if (!request.object && !is_whole && is_worker)
        request.object = OOP_NEEDS_BARRIER;
    return request;
}

/* ---- Counting */

/* Sums the requests that have ended, and those under way that have been seen. A request that ends meanwhile
 * is left out rather than counted twice. False if the sum cannot be trusted. */
static bool count_requests(const struct connector *connector, uint32_t *ended, uint32_t *seen_running)
{
    *ended = (uint32_t)object_number(kept_address(connector->group), "deadRequestCount");
    *seen_running = 0;
    for (uint32_t i = 0; i < connector->slot_count; i++) {
        const struct slot *slot = &connector->slots[i];
        uintptr_t info = kept_address((struct kept){.address = slot->info, .type = connector->info_class});
        if (!info)
            return false;
        *ended += safe_read_u32(info + connector->count_offset);
        uintptr_t request = request_in(connector, slot);
        int64_t thread_id = thread_id_in(connector, request);
        *seen_running +=
            thread_id > 0 && tomcat_serial_by(&connector->fields, request, thread_id) == slot->seen_serial;
    }
    return reads_hold(connector->gcs) && kept_address(connector->group) &&
           object_number(kept_address(connector->list), "modCount") == connector->list_changes;
}

int32_t tomcat_count_seen(struct tomcat *tomcat, uint32_t gcs, struct tomcat_place place, uint64_t visit)
{
    const int64_t gap_for_each_slot_ns = 100 * NS_PER_US; /* some hundred times what reading it takes */
    struct connector *connector = &tomcat->connectors[place.connector];
    struct slot *slot = &connector->slots[place.slot];
    if (slot->counted_visit == visit)
        return 0;
    slot->counted_visit = visit;
    connector->accounted++;
    int64_t now_ns = monotonic_ns();
    if (now_ns - connector->counted_ns < gap_for_each_slot_ns * connector->slot_count)
        return 0;
    connector->counted_ns = now_ns;
    check_for_changes(tomcat, connector, gcs, now_ns);
    uint32_t ended = 0;
    uint32_t seen_running = 0;
    if (!connector->is_whole || !count_requests(connector, &ended, &seen_running))
        return 0;
    bool was_reset = (int32_t)(ended - connector->ended) < 0; /* through JMX */
    if (!connector->has_counted || was_reset)
        connector->accounted = ended + seen_running;
    connector->has_counted = true;
    connector->ended = ended;
    int32_t unseen = (int32_t)(ended + seen_running - connector->accounted);
    if (unseen <= 0)
        return 0;
    connector->accounted += (uint32_t)unseen;
    return unseen;
}
