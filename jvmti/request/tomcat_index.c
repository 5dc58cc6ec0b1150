/* The part of tomcat.h that finds a thread's request among the processors, and counts the requests. */
#include <string.h>

#include "base/hash.h"
#include "jvmti/request/tomcat_connector.h"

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
    connector_check_for_changes(tomcat, connector, gcs, now_ns);
    if (!build_index(connector)) {
        connector_read(tomcat, connector, gcs);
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
    if (connector_refresh(tomcat, connector, gcs))
        request = request_at(connector, place->slot, thread_id);
    bool is_whole = true;
    for (uint32_t i = 0; !request.object && i < tomcat->connector_count; i++) {
        connector = &tomcat->connectors[i];
        if (!connector_refresh(tomcat, connector, gcs))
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
    connector_check_for_changes(tomcat, connector, gcs, now_ns);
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
