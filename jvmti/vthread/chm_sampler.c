#include "jvmti/vthread/chm_sampler.h"

#include "base/hash.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"

#define MAP "java/util/concurrent/ConcurrentHashMap"

/* A slot's first node has one of these for a hash if it stands for others. */
enum { MOVED = -1, TREE = -2 };

enum {
    /* A table keeps its size when its members are gone. */
    MAX_SKIMMED_SLOTS = 1 << 18,
    MAX_DRAWN_SLOTS = 1 << 13,
    MAX_CHAIN = 1 << 12,
    MAX_RESIZES = 8,
    SKIMMED = 512, /* slots at a time */
};

static jfieldID map_of_set, table_of_map, hash_of_node, key_of_node, next_of_node, moved_to, first_of_tree;
static jmethodID size_of_set;
static jclass key_set;

bool hash_set_learn(JNIEnv *jni)
{
    const struct jni_field fields[] = {{&map_of_set, MAP "$CollectionView", "map", "L" MAP ";"},
                                       {&table_of_map, MAP, "table", "[L" MAP "$Node;"},
                                       {&hash_of_node, MAP "$Node", "hash", "I"},
                                       {&key_of_node, MAP "$Node", "key", "Ljava/lang/Object;"},
                                       {&next_of_node, MAP "$Node", "next", "L" MAP "$Node;"},
                                       {&moved_to, MAP "$ForwardingNode", "nextTable", "[L" MAP "$Node;"},
                                       {&first_of_tree, MAP "$TreeBin", "first", "L" MAP "$TreeNode;"},
                                       {0}};
    size_of_set = jni_method_id(jni, "java.util.concurrent.ConcurrentHashMap$CollectionView", "size", "()I");
    return size_of_set && jni_field_ids(jni, fields) &&
           jni_cache_class(jni, &key_set, "java.util.concurrent.ConcurrentHashMap$KeySetView");
}

bool hash_set_is_one(JNIEnv *jni, jobject set)
{
    return set && (*jni)->IsInstanceOf(jni, set, key_set);
}

uint32_t hash_set_size(JNIEnv *jni, jobject set)
{
    jint size = (*jni)->CallIntMethod(jni, set, size_of_set);
    return !jni_threw(jni) && size > 0 ? (uint32_t)size : 0;
}

double draw_fraction(struct draw *draw)
{
    draw->random = random_at(draw->random, 1);
    return (double)(draw->random >> 11) / (double)(UINT64_C(1) << 53);
}

struct pass {
    struct draw *draw;
    double weight;
    void (*visit)(struct draw *draw, jobject member, double weight);
};

static void visit_chain(const struct pass *pass, jobject node)
{
    JNIEnv *jni = pass->draw->jni;
    for (int i = 0; node && i < MAX_CHAIN; i++) {
        jobject member = (*jni)->GetObjectField(jni, node, key_of_node);
        if (member)
            pass->visit(pass->draw, member, pass->weight);
        (*jni)->DeleteLocalRef(jni, member);
        node = jni_follow_field(jni, node, next_of_node);
    }
    (*jni)->DeleteLocalRef(jni, node);
}

/* A table that grows splits each slot in two, so a member keeps its chance. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_RESIZES deep at most
static void visit_slot(const struct pass *pass, jobjectArray table, jsize slot, int resizes)
{
    JNIEnv *jni = pass->draw->jni;
    jobject node = (*jni)->GetObjectArrayElement(jni, table, slot);
    jint hash = node ? (*jni)->GetIntField(jni, node, hash_of_node) : 0;
    if (hash != MOVED) {
        visit_chain(pass, hash == TREE ? jni_follow_field(jni, node, first_of_tree) : node);
        return;
    }
    jobjectArray max_u64 = jni_follow_field(jni, node, moved_to);
    if (resizes < MAX_RESIZES) {
        visit_slot(pass, max_u64, slot, resizes + 1);
        visit_slot(pass, max_u64, slot + (*jni)->GetArrayLength(jni, table), resizes + 1);
    }
    (*jni)->DeleteLocalRef(jni, max_u64);
}

/* How many slots from first on are surely empty. An empty one is 0 but for ZGC's colours. */
static uint32_t skim(jobjectArray table, uint32_t first, uint32_t length)
{
    union {
        uint64_t wide[SKIMMED];
        uint32_t narrow[SKIMMED];
    } slots;
    uint32_t collections = gc_count();
    uint32_t count = length - first < SKIMMED ? length - first : SKIMMED;
    uintptr_t width = heap.references.on ? sizeof(uint32_t) : sizeof(uint64_t);
    if (!no_gc_since(collections) ||
        !safe_read(heap_array_items(heap_local(table)) + first * width, &slots, count * width) ||
        !no_gc_since(collections))
        return 0;
    uint32_t empty = 0;
    while (empty < count && !(heap.references.on ? slots.narrow[empty] : slots.wide[empty] >> 16))
        empty++;
    return empty;
}

static void visit_all_slots(const struct pass *pass, jobjectArray table, uint32_t length)
{
    for (uint32_t slot = 0; slot < length; slot++) {
        slot += pass->draw->skims ? skim(table, slot, length) : 0;
        if (slot < length)
            visit_slot(pass, table, (jsize)slot, 0);
    }
}

/* One from each stretch of the table, since a virtual thread's hash is its id, and so neighbours are alike.
 */
static void visit_some_slots(const struct pass *pass, jobjectArray table, uint32_t length, double stretch)
{
    for (uint32_t i = 0; i * stretch < length; i++) {
        double slot = (i + draw_fraction(pass->draw)) * stretch;
        if (slot < length)
            visit_slot(pass, table, (jsize)slot, 0);
    }
}

void hash_set_draw(struct draw *draw, jobject set, double chance, double weight,
                   void (*visit)(struct draw *draw, jobject member, double weight))
{
    JNIEnv *jni = draw->jni;
    if (!jni_push_frame(jni, 32))
        return;
    jobjectArray table = jni_follow_field(jni, (*jni)->GetObjectField(jni, set, map_of_set), table_of_map);
    uint32_t length = table ? (uint32_t)(*jni)->GetArrayLength(jni, table) : 0;
    if (chance >= 1 && (length <= MAX_SKIMMED_SLOTS || !draw->skims)) {
        visit_all_slots(&(struct pass){draw, weight, visit}, table, length);
    } else {
        double stretch = chance * length > MAX_DRAWN_SLOTS ? (double)length / MAX_DRAWN_SLOTS : 1 / chance;
        visit_some_slots(&(struct pass){draw, weight * stretch, visit}, table, length, stretch);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}
