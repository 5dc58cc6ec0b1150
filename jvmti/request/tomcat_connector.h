/* The processors of each of Tomcat's connectors. Only for the files that implement tomcat.h. */
#pragma once

#include "jvmti/request/tomcat.h"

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

static inline uintptr_t request_in(const struct connector *connector, const struct slot *slot)
{
    return kept_address((struct kept){.address = slot->request, .type = connector->request_class});
}

static inline int64_t thread_id_in(const struct connector *connector, uintptr_t request)
{
    return request ? (int64_t)safe_read_word(request + connector->fields.thread_id) : 0;
}

static inline uint32_t index_size(const struct connector *connector)
{
    return 2 * connector->slot_capacity;
}

void connector_read(struct tomcat *tomcat, struct connector *connector, uint32_t gcs);

/* Whether the connector is in use. Its addresses are then valid. */
bool connector_refresh(struct tomcat *tomcat, struct connector *connector, uint32_t gcs);

/* Reads the connector again if it has changed, or if a part of it could not be read. */
void connector_check_for_changes(struct tomcat *tomcat, struct connector *connector, uint32_t gcs,
                                 int64_t now_ns);
