#include "jvmti/vthread/chm_sampler.h"

#include "base/hash.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"

#define MAP "java/util/concurrent/ConcurrentHashMap"

/* ConcurrentHashMap's special hashes, in a bucket's first node. MOVED: the bucket is in the next, larger
 * table. TREE: the node is a TreeBin, which leads to the real nodes. */
enum { MOVED = -1, TREE = -2 };

enum {
    /* A table never shrinks, so it can be huge although the set is small. These two bound the work. */
    MAX_SCANNED_BUCKETS = 1 << 18,
    MAX_SAMPLED_BUCKETS = 1 << 13,
    MAX_CHAIN = 1 << 12,
    MAX_RESIZES = 8,
    BUCKETS_PER_READ = 512,
};

static jfieldID map_of_set, table_of_map, hash_of_node, key_of_node, next_of_node, moved_to, first_of_tree;
static jmethodID size_of_set;
static jclass key_set;

bool chm_sampler_init(JNIEnv *jni)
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
    if (!size_of_set || !jni_field_ids(jni, fields))
        return false;
    return jni_cache_class(jni, &key_set, "java.util.concurrent.ConcurrentHashMap$KeySetView");
}

bool chm_is_key_set(JNIEnv *jni, jobject set)
{
    return set && (*jni)->IsInstanceOf(jni, set, key_set);
}

uint32_t chm_size(JNIEnv *jni, jobject set)
{
    jint size = (*jni)->CallIntMethod(jni, set, size_of_set);
    return !jni_threw(jni) && size > 0 ? (uint32_t)size : 0;
}

double chm_random_fraction(struct chm_sampler *sampler)
{
    sampler->random = random_at(sampler->random, 1);
    return (double)(sampler->random >> 11) / (double)(UINT64_C(1) << 53);
}

struct table_visit {
    struct chm_sampler *sampler;
    double weight;
    void (*visit)(struct chm_sampler *sampler, jobject member, double weight);
};

static void visit_chain(const struct table_visit *visitor, jobject node)
{
    JNIEnv *jni = visitor->sampler->jni;
    for (int i = 0; node && i < MAX_CHAIN; i++) {
        jobject member = (*jni)->GetObjectField(jni, node, key_of_node);
        if (member)
            visitor->visit(visitor->sampler, member, visitor->weight);
        (*jni)->DeleteLocalRef(jni, member);
        node = jni_follow_field(jni, node, next_of_node);
    }
    (*jni)->DeleteLocalRef(jni, node);
}

/* A resize splits each bucket in two. We visit both, so each member keeps its chance. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_RESIZES deep at most
static void visit_bucket(const struct table_visit *visitor, jobjectArray table, jsize bucket, int resizes)
{
    JNIEnv *jni = visitor->sampler->jni;
    jobject node = (*jni)->GetObjectArrayElement(jni, table, bucket);
    jint hash = node ? (*jni)->GetIntField(jni, node, hash_of_node) : 0;
    if (hash != MOVED) {
        visit_chain(visitor, hash == TREE ? jni_follow_field(jni, node, first_of_tree) : node);
        return;
    }
    jobjectArray next_table = jni_follow_field(jni, node, moved_to);
    if (resizes < MAX_RESIZES) {
        visit_bucket(visitor, next_table, bucket, resizes + 1);
        visit_bucket(visitor, next_table, bucket + (*jni)->GetArrayLength(jni, table), resizes + 1);
    }
    (*jni)->DeleteLocalRef(jni, next_table);
}

/* Counts the buckets from `first` on that are certainly empty, by reading the table without JNI. An empty
 * bucket is 0, apart from ZGC's colour bits in the low 16. */
static uint32_t count_empty_buckets(jobjectArray table, uint32_t first, uint32_t length)
{
    union {
        uint64_t wide[BUCKETS_PER_READ];
        uint32_t narrow[BUCKETS_PER_READ];
    } buckets;
    uint32_t gcs = gc_count();
    uint32_t count = length - first < BUCKETS_PER_READ ? length - first : BUCKETS_PER_READ;
    uintptr_t width = heap.references.on ? sizeof(uint32_t) : sizeof(uint64_t);
    if (!no_gc_since(gcs))
        return 0;
    bool is_read = safe_read(heap_array_items(heap_local(table)) + first * width, &buckets, count * width);
    if (!is_read || !no_gc_since(gcs))
        return 0;
    uint32_t empty = 0;
    while (empty < count && !(heap.references.on ? buckets.narrow[empty] : buckets.wide[empty] >> 16))
        empty++;
    return empty;
}

static void visit_all_buckets(const struct table_visit *visitor, jobjectArray table, uint32_t length)
{
    for (uint32_t bucket = 0; bucket < length; bucket++) {
        if (visitor->sampler->is_bounded)
            bucket += count_empty_buckets(table, bucket, length);
        if (bucket < length)
            visit_bucket(visitor, table, (jsize)bucket, 0);
    }
}

/* Visits one random bucket out of every `stride`. A virtual thread's hash is its id, so neighbouring buckets
 * hold threads that were started together, and the picks must be spread over the whole table. */
static void visit_random_buckets(const struct table_visit *visitor, jobjectArray table, uint32_t length,
                                 double stride)
{
    for (uint32_t i = 0; i * stride < length; i++) {
        double bucket = (i + chm_random_fraction(visitor->sampler)) * stride;
        if (bucket < length)
            visit_bucket(visitor, table, (jsize)bucket, 0);
    }
}

void chm_sample(struct chm_sampler *sampler, jobject set, double chance, double weight,
                void (*visit)(struct chm_sampler *sampler, jobject member, double weight))
{
    JNIEnv *jni = sampler->jni;
    if (!jni_push_frame(jni, 32))
        return;
    jobjectArray table = jni_follow_field(jni, (*jni)->GetObjectField(jni, set, map_of_set), table_of_map);
    uint32_t length = table ? (uint32_t)(*jni)->GetArrayLength(jni, table) : 0;
    if (chance >= 1 && (length <= MAX_SCANNED_BUCKETS || !sampler->is_bounded)) {
        visit_all_buckets(&(struct table_visit){.sampler = sampler, .weight = weight, .visit = visit}, table,
                          length);
    } else {
        double stride =
            chance * length > MAX_SAMPLED_BUCKETS ? (double)length / MAX_SAMPLED_BUCKETS : 1 / chance;
        visit_random_buckets(
            &(struct table_visit){.sampler = sampler, .weight = weight * stride, .visit = visit}, table,
            length, stride);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}
