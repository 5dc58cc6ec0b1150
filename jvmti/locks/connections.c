/* Finds the holders of the connections of HikariCP and DBCP. Neither pool records who has borrowed a
 * connection. But each makes a new wrapper for every loan, and cuts it off when it is closed. So a thread
 * whose stack or ThreadLocal refers to an open wrapper, or to one of its statements, holds that connection.
 */
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/locks/owners.h"
#include "jvmti/unwind/frame_objects.h"

enum role { OTHER_CLASS, HIKARI_CONNECTION, HIKARI_STATEMENT, HIKARI_ENTRY, DBCP_CONNECTION, DBCP_STATEMENT };

enum { STATE_IN_USE = 1 }; /* of HikariCP's PoolEntry */

/* Parts of the names, since Tomcat and others ship these libraries in packages of their own. The first match
 * counts. */
static const struct {
    const char *part;
    enum role role;
} class_roles[] = {
    {"hikari/pool/HikariProxyConnection", HIKARI_CONNECTION},
    {"hikari/pool/HikariProxy", HIKARI_STATEMENT}, /* or a result set */
    {"hikari/pool/PoolEntry", HIKARI_ENTRY},
    {"dbcp2/PoolingDataSource$PoolGuardConnectionWrapper", DBCP_CONNECTION},
    {"dbcp2/DelegatingStatement", DBCP_STATEMENT},
    {"dbcp2/DelegatingPreparedStatement", DBCP_STATEMENT},
    {"dbcp2/DelegatingCallableStatement", DBCP_STATEMENT},
    {"dbcp2/DelegatingResultSet", DBCP_STATEMENT},
};

/* The hash changes every few seconds, since a new class can take the address of one that was unloaded. */
static enum role role_of(uintptr_t type, uint64_t epoch)
{
    enum { OTHER_CLASSES = 4096 };
    static uint64_t other_classes[OTHER_CLASSES];
    uint64_t hash = hash_word(epoch, type);
    if (!type || other_classes[hash % OTHER_CLASSES] == hash)
        return OTHER_CLASS;
    char name[160];
    class_name_copy(type, name, sizeof name);
    for (size_t i = 0; i < sizeof class_roles / sizeof *class_roles; i++)
        if (strstr(name, class_roles[i].part))
            return class_roles[i].role;
    other_classes[hash % OTHER_CLASSES] = hash;
    return OTHER_CLASS;
}

/* The state of asking one thread. */
struct holder {
    struct census *census;
    const struct jvm_thread *thread;
    uint64_t epoch;
    bool has_entry;   /* a word of its stack points to a PoolEntry */
    bool lacks_field; /* an object on the way did not have the expected field */
};

static enum role role_of_object(const struct holder *holder, uintptr_t object)
{
    return object > OOP_NEEDS_BARRIER ? role_of(heap_class_of(object), holder->epoch) : OTHER_CLASS;
}

/* A dead object can point to anything. So a missing field counts only if the name of the object's class has
 * the expected part. */
static uintptr_t need_field(struct holder *holder, uintptr_t object, const char *class_part, const char *name)
{
    if (object > OOP_NEEDS_BARRIER && !object_field_address(object, name, 'L')) {
        char class_name[160];
        class_name_copy(heap_class_of(object), class_name, sizeof class_name);
        holder->lacks_field |= strstr(class_name, class_part) != NULL;
    }
    return object_follow(object, name);
}

/* DBCP's fields lost a leading underscore in version 2.2. */
static const char *dbcp_name(uintptr_t object, const char *name, const char *old_name)
{
    return object_field_address(object, old_name, 'L') ? old_name : name;
}

static uint32_t count_entries_in_use(struct holder *holder, uintptr_t bag)
{
    enum { MAX_CONNECTIONS = 4096 };
    uintptr_t array = object_follow(need_field(holder, bag, "/ConcurrentBag", "sharedList"), "array");
    struct references entries = references_of(array, MAX_CONNECTIONS);
    uint32_t count = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        uintptr_t entry = reference_at(references_address(entries, i));
        count += entry == OOP_NEEDS_BARRIER || object_number(entry, "state") == STATE_IN_USE;
    }
    return count;
}

/* Waiters poll the SynchronousQueue of the pool's bag. */
static void read_hikari_entry(struct holder *holder, uintptr_t entry, struct claim *claim)
{
    uintptr_t pool = need_field(holder, entry, "/PoolEntry", "hikariPool");
    uintptr_t bag = need_field(holder, pool, "/HikariPool", "connectionBag");
    uintptr_t queue = need_field(holder, bag, "/ConcurrentBag", "handoffQueue");
    claim->object = entry;
    claim->lock = need_field(holder, queue, "Queue", "transferer");
    claim->ownership.total = count_entries_in_use(holder, bag);
}

/* Closing replaces the wrapper's delegate with a stub. */
static void read_hikari(struct holder *holder, uintptr_t wrapper, struct claim *claim)
{
    claim->ownership.witnesses[0] = witness_of_reference(object_field_address(wrapper, "delegate", 'L'));
    uintptr_t entry = need_field(holder, wrapper, "Connection", "poolEntry");
    uintptr_t delegate = need_field(holder, wrapper, "Connection", "delegate");
    if (delegate <= OOP_NEEDS_BARRIER || delegate != need_field(holder, entry, "/PoolEntry", "connection"))
        return;
    read_hikari_entry(holder, entry, claim);
}

/* Closing clears the wrapper's connection. Waiters await a Condition of the queue of idle connections. While
 * they do, all the connections that the pool has are in use. */
static void read_dbcp(struct holder *holder, uintptr_t wrapper, struct claim *claim)
{
    const char *inner = dbcp_name(wrapper, "connection", "_conn");
    claim->ownership.witnesses[0] = witness_of_reference(object_field_address(wrapper, inner, 'L'));
    uintptr_t pooled = need_field(holder, wrapper, "Connection", inner);
    uintptr_t pool = need_field(holder, pooled, "/PoolableConnection", dbcp_name(pooled, "pool", "_pool"));
    uintptr_t idle = need_field(holder, pool, "ObjectPool", "idleObjects");
    claim->object = pooled;
    claim->lock = need_field(holder, idle, "/LinkedBlockingDeque", "notEmpty");
    int64_t count = object_number(need_field(holder, pool, "ObjectPool", "createCount"), "value");
    claim->ownership.total = count > 0 ? (uint32_t)count : 0;
}

/* A claim whose lock is 0 unless the object is an open wrapper, or a statement of one. */
static struct claim read_claim(struct holder *holder, uintptr_t object, enum role role)
{
    if (role == HIKARI_STATEMENT || role == DBCP_STATEMENT) {
        object = object_follow(object, dbcp_name(object, "connection", "_conn"));
        role = role_of_object(holder, object);
    }
    struct claim claim = {.weight = 1, .ownership = {.is_inferred = true}};
    holder->lacks_field = false;
    if (role == HIKARI_CONNECTION)
        read_hikari(holder, object, &claim);
    else if (role == DBCP_CONNECTION)
        read_dbcp(holder, object, &claim);
    return claim;
}

static void note_unreadable_pool(enum role role)
{
    if (role == HIKARI_CONNECTION || role == HIKARI_STATEMENT)
        note_unreadable_waits(
            "some holders of HikariCP's connections are missing: its fields are not as expected");
    else
        note_unreadable_waits(
            "some holders of DBCP's connections are missing: its fields are not as expected");
}

static void claim_from_stack(void *context, uintptr_t object, uintptr_t type)
{
    struct holder *holder = context;
    enum role role = role_of(type, holder->epoch);
    holder->has_entry |= role == HIKARI_ENTRY;
    if (role == OTHER_CLASS || role == HIKARI_ENTRY)
        return;
    struct claim claim = read_claim(holder, object, role);
    if (holder->lacks_field) {
        note_unreadable_pool(role);
        return;
    }
    /* The word may be left over from an earlier call, and by chance point to another thread's wrapper now. */
    if (claim.lock > OOP_NEEDS_BARRIER && !census_has(holder->census, &claim) &&
        !frame_objects_exclude(holder->thread, object))
        census_add(holder->census, &claim);
}

enum { MAX_REMOVED_FIELDS = 128 };

static bool has_removed_wrapper(const struct jvm_thread *thread, uintptr_t entry)
{
    uintptr_t fields[MAX_REMOVED_FIELDS];
    uintptr_t connection = object_follow(entry, "connection");
    bool has_entry = false;
    bool is_open = false;
    for (size_t i = frame_objects_of_removed(thread, fields, MAX_REMOVED_FIELDS); i-- > 0;) {
        has_entry |= fields[i] == entry;
        is_open |= fields[i] == connection;
    }
    return has_entry && is_open && connection > OOP_NEEDS_BARRIER;
}

/* If a loan begins and ends in one compiled method, the compiler may never make HikariCP's wrapper. The frame
 * then has only its fields: the PoolEntry and, while it is open, the driver's connection. Closing gives the
 * entry a new time. */
static void claim_from_removed_wrappers(struct holder *holder)
{
    uintptr_t fields[MAX_REMOVED_FIELDS];
    for (size_t i = frame_objects_of_removed(holder->thread, fields, MAX_REMOVED_FIELDS); i-- > 0;) {
        uintptr_t entry = fields[i];
        uintptr_t time = object_field_address(entry, "lastAccessed", 'J');
        if (!time || role_of_object(holder, entry) != HIKARI_ENTRY)
            continue;
        struct claim claim = {.weight = 1, .ownership = {.is_inferred = true}};
        claim.ownership.witnesses[0] = witness_of(time, UINT64_MAX);
        claim.ownership.witnesses[1] = witness_of_int(object_field_address(entry, "state", 'I'));
        /* Acquire, pairs with the stores of close: the frames are read again after the witnesses. */
        atomic_thread_fence(memory_order_acquire);
        if (claim.ownership.witnesses[1].value != STATE_IN_USE || !has_removed_wrapper(holder->thread, entry))
            continue;
        read_hikari_entry(holder, entry, &claim);
        census_add(holder->census, &claim);
    }
}

/* The object may be a connection, or one of a transaction's resources. */
static void claim_from_resource(struct holder *holder, uintptr_t object)
{
    for (const char *const *name = resource_fields; *name && role_of_object(holder, object) == OTHER_CLASS;
         name++) {
        uintptr_t next = object_follow(object, *name);
        if (next)
            object = next;
    }
    struct claim claim = read_claim(holder, object, role_of_object(holder, object));
    if (!holder->lacks_field)
        census_add(holder->census, &claim);
}

/* Between two statements of a transaction, only a ThreadLocal may refer to the connection. Spring's is a
 * HashMap of the transaction's resources. */
static void claim_from_thread_local(struct holder *holder, uintptr_t value)
{
    enum { MAX_BINS = 16, MAX_BIN_NODES = 4 };
    if (!object_is_a(value, "java/util/HashMap")) {
        if (role_of_object(holder, value) != OTHER_CLASS)
            claim_from_resource(holder, value);
        return;
    }
    if (object_number(value, "size") <= 0)
        return;
    struct references bins = references_of(object_follow(value, "table"), MAX_BINS);
    for (uint32_t i = 0; i < bins.count; i++) {
        uintptr_t node = reference_at(references_address(bins, i));
        for (int j = 0; node > OOP_NEEDS_BARRIER && j < MAX_BIN_NODES;
             j++, node = object_follow(node, "next"))
            claim_from_resource(holder, object_follow(node, "value"));
    }
}

static void ask_for_connections(struct census *census, const struct jvm_thread *thread, uintptr_t object)
{
    struct holder holder = {.census = census,
                            .thread = thread,
                            .epoch = hash_word(0, (uint64_t)(monotonic_ns() / (4 * NS_PER_S)))};
    frame_objects_guess(thread, claim_from_stack, &holder);
    if (holder.has_entry || thread->virtual.serial)
        claim_from_removed_wrappers(&holder);
    struct references entries = references_of(thread_locals_table(object), MAX_THREAD_LOCALS);
    for (uint32_t i = 0; i < entries.count; i++)
        claim_from_thread_local(&holder,
                                object_follow(reference_at(references_address(entries, i)), "value"));
}

static struct census census_of_connections;
const struct census_kind held_connections = {
    .census = &census_of_connections, .ask = ask_for_connections, .asks_virtual = true};
