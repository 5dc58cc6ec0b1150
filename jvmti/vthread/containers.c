#include "jvmti/vthread/containers.h"

#include "base/clock.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"

#define CONTAINERS "jdk.internal.vm.ThreadContainers"
#define SET "Ljava/util/Set;"
#define SCOPE "jdk/internal/vm/StackableScope"
#define FLOCK "jdk/internal/misc/ThreadFlock"

enum {
    CONTAINERS_PER_DRAW = 128,
    PLATFORM_THREADS_PER_DRAW = 128,
    LARGE = 256, /* threads */
    MAX_NESTING = 64,
};

/* A kind of container, which is learned once the application uses it. */
static struct kind {
    const char *name;
    const char *type;
    const char *set;
    jclass mirror;
    _Atomic(jfieldID) threads;
} executor = {"java.util.concurrent.ThreadPerTaskExecutor", "java/util/concurrent/ThreadPerTaskExecutor",
              "threads", NULL, NULL},
  shared = {"jdk.internal.vm.SharedThreadContainer", "jdk/internal/vm/SharedThreadContainer",
            "virtualThreads", NULL, NULL},
  flock = {"jdk.internal.misc.ThreadFlock", FLOCK, "threads", NULL, NULL};

static jobject root_set; /* NULL if the JDK keeps none */
static jobject registry;
static jclass virtual_thread, flock_scope, reference_type;
static jfieldID top_scope, earlier_scope;
static _Atomic(jfieldID) flock_of_scope;
static jmethodID refer;

static bool learn_root(JNIEnv *jni)
{
    if (!registry)
        registry = jni_static_object(jni, CONTAINERS, "CONTAINER_REGISTRY", SET);
    jclass containers = jni_find_class(jni, CONTAINERS);
    jfieldID tracks = containers ? (*jni)->GetStaticFieldID(jni, containers, "TRACK_ALL_THREADS", "Z") : NULL;
    (*jni)->ExceptionClear(jni);
    bool has_set = tracks && (*jni)->GetStaticBooleanField(jni, containers, tracks);
    (*jni)->DeleteLocalRef(jni, containers);
    if (has_set && !root_set)
        root_set = jni_static_object(jni, CONTAINERS "$RootContainer$TrackingRootContainer", "VTHREADS", SET);
    return hash_set_is_one(jni, registry) && tracks && (!has_set || hash_set_is_one(jni, root_set));
}

bool containers_learn(JNIEnv *jni)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic bool learned; /* its store pairs with the loads: publishes all that was learned */
    if (learned)
        return true;
    /* Whoever holds it may be suspended, so nobody waits for long. */
    struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + NS_PER_S);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0)
        return false;
    if (!learned) {
        refer = jni_method_id(jni, "java.lang.ref.Reference", "get", "()Ljava/lang/Object;");
        learned = refer && hash_set_learn(jni) && learn_root(jni) &&
                  jni_cache_class(jni, &reference_type, "java.lang.ref.Reference") &&
                  jni_cache_class(jni, &virtual_thread, "java.lang.VirtualThread") &&
                  jni_cache_class(jni, &flock_scope, "jdk.internal.misc.ThreadFlock$ThreadContainerImpl") &&
                  jni_cache_class(jni, &executor.mirror, executor.name) &&
                  jni_cache_class(jni, &shared.mirror, shared.name) &&
                  jni_cache_class(jni, &flock.mirror, flock.name) &&
                  (top_scope = jni_field_id(jni, "java/lang/Thread", "headStackableScopes", "L" SCOPE ";")) &&
                  (earlier_scope = jni_field_id(jni, SCOPE, "previous", "L" SCOPE ";"));
    }
    bool good = learned;
    pthread_mutex_unlock(&lock);
    return good;
}

bool containers_hold_all(void)
{
    return root_set != NULL;
}

static bool is_in_use(JNIEnv *jni, struct kind *kind)
{
    if (!kind->threads && jni_class_is_initialised(kind->mirror))
        kind->threads = jni_field_id(jni, kind->type, kind->set, SET);
    return kind->threads != NULL;
}

void large_sets_clear(JNIEnv *jni, struct large_sets *large)
{
    while (large->count > 0)
        (*jni)->DeleteWeakGlobalRef(jni, large->sets[--large->count]);
    *large = (struct large_sets){0};
}

struct tour {
    const struct container_visitor *visitor; /* NULL in a sweep, which only looks for large sets */
    double chance;
    struct large_sets *large; /* NULL if all are visited */
    unsigned known;           /* of those, as the draw began */
    bool has_flocks;
    int nesting;
};

static void visit_thread(struct draw *draw, jobject thread, double weight);

static bool is_among(JNIEnv *jni, jobject set, const struct large_sets *large, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if ((*jni)->IsSameObject(jni, set, large->sets[i]))
            return true;
    return false;
}

/* A set that was found by chance passes on the weight of that. A large one would come in lumps, and so is
 * drawn from each time from the next draw on. One draw may find it twice. Where sweeps would have found it
 * unless it is new, it has missed too little for a lump. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING deep at most
static void visit_found_set(struct draw *draw, jobject set, double weight)
{
    JNIEnv *jni = draw->jni;
    struct tour *tour = draw->context;
    struct large_sets *large = tour->large;
    if (!hash_set_is_one(jni, set) || tour->nesting == MAX_NESTING ||
        (large && is_among(jni, set, large, tour->known)))
        return;
    if (large && (weight > 1 || !tour->visitor) && large->count < sizeof large->sets / sizeof(jweak) &&
        hash_set_size(jni, set) >= LARGE && !is_among(jni, set, large, large->count)) {
        large->sets[large->count] = (*jni)->NewWeakGlobalRef(jni, set);
        large->count += large->sets[large->count] != NULL;
        (*jni)->ExceptionClear(jni);
        weight = large->sweeps_see_all ? 1 : weight;
    }
    tour->nesting++;
    hash_set_draw(draw, set, tour->chance * weight, weight, visit_thread);
    tour->nesting--;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void visit_scopes(struct draw *draw, jthread owner, double weight)
{
    JNIEnv *jni = draw->jni;
    jobject scope = (*jni)->GetObjectField(jni, owner, top_scope);
    for (; scope; scope = jni_follow_field(jni, scope, earlier_scope)) {
        if (!(*jni)->IsInstanceOf(jni, scope, flock_scope))
            continue;
        if (!flock_of_scope)
            flock_of_scope = jni_field_id(jni, FLOCK "$ThreadContainerImpl", "flock", "L" FLOCK ";");
        jobject set =
            flock_of_scope
                ? jni_follow_field(jni, (*jni)->GetObjectField(jni, scope, flock_of_scope), flock.threads)
                : NULL;
        visit_found_set(draw, set, weight);
        (*jni)->DeleteLocalRef(jni, set);
    }
}

/* An executor may hold platform threads too. */
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_thread(struct draw *draw, jobject thread, double weight)
{
    const struct tour *tour = draw->context;
    if (!(*draw->jni)->IsInstanceOf(draw->jni, thread, virtual_thread))
        return;
    if (tour->visitor)
        tour->visitor->visit(tour->visitor->context, draw->jni, thread, weight);
    else if (weight > 1)
        tour->large->sweeps_see_all = false;
    if (tour->has_flocks)
        visit_scopes(draw, thread, weight);
}

static void visit_registered(struct draw *draw, jobject reference, double weight)
{
    JNIEnv *jni = draw->jni;
    if (!(*jni)->IsInstanceOf(jni, reference, reference_type))
        return;
    jobject container = (*jni)->CallObjectMethod(jni, reference, refer);
    if (jni_threw(jni) || !container)
        return;
    struct kind *kind = (*jni)->IsInstanceOf(jni, container, executor.mirror) ? &executor
                        : (*jni)->IsInstanceOf(jni, container, shared.mirror) ? &shared
                                                                              : NULL;
    jobject set = kind && is_in_use(jni, kind) ? (*jni)->GetObjectField(jni, container, kind->threads) : NULL;
    visit_found_set(draw, set, weight);
    (*jni)->DeleteLocalRef(jni, set);
    (*jni)->DeleteLocalRef(jni, container);
}

struct platform_tour {
    struct draw *draw;
    double weight;
    unsigned count;
};

static void visit_platform_thread(JNIEnv *jni, jthread thread, void *context)
{
    (void)jni;
    struct platform_tour *tour = context;
    tour->count++;
    visit_scopes(tour->draw, thread, tour->weight);
}

/* Only all of them can be listed, so with many that is done at a random part of the draws. */
static void visit_scopes_of_platform_threads(struct draw *draw)
{
    static _Atomic unsigned count;
    double weight =
        draw->skims && count > PLATFORM_THREADS_PER_DRAW ? (double)count / PLATFORM_THREADS_PER_DRAW : 1;
    struct platform_tour tour = {draw, weight, 0};
    struct error unused;
    if (draw_fraction(draw) * weight < 1 && jni_each_thread(draw->jni, visit_platform_thread, &tour, &unused))
        count = tour.count;
}

static void drop_empty_sets(JNIEnv *jni, struct large_sets *large)
{
    for (unsigned i = large->count; i-- > 0;) {
        jobject set = (*jni)->NewLocalRef(jni, large->sets[i]);
        if (!set || hash_set_size(jni, set) == 0) {
            (*jni)->DeleteWeakGlobalRef(jni, large->sets[i]);
            large->sets[i] = large->sets[--large->count];
        }
        (*jni)->DeleteLocalRef(jni, set);
    }
}

static void make_tour(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random,
                      struct large_sets *large)
{
    struct tour tour = {visitor, chance, large, large ? large->count : 0, is_in_use(jni, &flock), 0};
    struct draw draw = {jni, random, large != NULL, &tour};
    if (root_set)
        hash_set_draw(&draw, root_set, chance, 1, visit_thread);
    for (unsigned i = 0; large && i < tour.known; i++) {
        jobject set = (*jni)->NewLocalRef(jni, large->sets[i]);
        if (set)
            hash_set_draw(&draw, set, chance, 1, visit_thread);
        (*jni)->DeleteLocalRef(jni, set);
    }
    double registered = large ? hash_set_size(jni, registry) : 0;
    hash_set_draw(&draw, registry, registered > CONTAINERS_PER_DRAW ? CONTAINERS_PER_DRAW / registered : 1, 1,
                  visit_registered);
    if (tour.has_flocks)
        visit_scopes_of_platform_threads(&draw);
}

/* A large scope under one virtual thread of a crowd would take seconds to be found by chance. */
static void sweep(JNIEnv *jni, uint64_t random, struct large_sets *large)
{
    const int64_t time_part = 50;
    int64_t now_ns = monotonic_ns();
    if (now_ns < large->next_sweep_ns || !is_in_use(jni, &flock))
        return;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    large->sweeps_see_all = true;
    make_tour(jni, NULL, 1, random, large);
    large->next_sweep_ns = now_ns + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * time_part;
}

void containers_draw(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random,
                     struct large_sets *large)
{
    drop_empty_sets(jni, large);
    sweep(jni, ~random, large);
    make_tour(jni, visitor, chance, random, large);
}

void containers_visit_all(JNIEnv *jni, const struct container_visitor *visitor)
{
    make_tour(jni, visitor, 1, 0, NULL);
}
