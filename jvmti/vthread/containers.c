/* There are three places to look. The root container's set holds the threads that were started directly. A
 * registry of weak references leads to the executors' containers. A structured task scope (a ThreadFlock) is
 * reached only from the thread that opened it, which may itself be a virtual thread in another container. */
#include "jvmti/vthread/containers.h"

#include "base/clock.h"
#include "base/cpu_budget.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/vthread/chm_sampler.h"

#define CONTAINERS "jdk.internal.vm.ThreadContainers"
#define SET "Ljava/util/Set;"
#define SCOPE "jdk/internal/vm/StackableScope"
#define FLOCK "jdk/internal/misc/ThreadFlock"

enum {
    CONTAINERS_PER_TICK = 128,
    PLATFORM_THREADS_PER_TICK = 128,
    LARGE_SET_THREADS = 256,
    MAX_LARGE_SETS = 32,
    FULL_SCAN_PERCENT = 2, /* of one core */
    MAX_NESTING = 64,
};

/* A class of container. Its field is looked up only once the application uses the class, since the lookup
 * would initialise the class. */
struct container_kind {
    const char *dotted_name;
    const char *slashed_name;
    const char *field_name; /* of its set of threads */
    jclass mirror;
    _Atomic(jfieldID) threads;
};

static struct container_kind executor = {
    .dotted_name = "java.util.concurrent.ThreadPerTaskExecutor",
    .slashed_name = "java/util/concurrent/ThreadPerTaskExecutor",
    .field_name = "threads",
};
static struct container_kind shared = {
    .dotted_name = "jdk.internal.vm.SharedThreadContainer",
    .slashed_name = "jdk/internal/vm/SharedThreadContainer",
    .field_name = "virtualThreads",
};
static struct container_kind flock = {
    .dotted_name = "jdk.internal.misc.ThreadFlock",
    .slashed_name = FLOCK,
    .field_name = "threads",
};

/* The sets that are too large to be left to chance, and so are sampled at every tick. */
struct large_sets {
    unsigned count;
    jweak sets[MAX_LARGE_SETS];
    struct cpu_budget full_scan_budget;
    bool full_scan_saw_all; /* the latest full scan reached every virtual thread */
};

static struct large_sets large_sets = {.full_scan_budget = {.percent = FULL_SCAN_PERCENT}};

static jobject root_set; /* NULL if the JDK keeps none */
static jobject registry;
static jclass virtual_thread, flock_scope, reference_type;
static jfieldID top_scope, earlier_scope;
static _Atomic(jfieldID) flock_of_scope;
static jmethodID reference_get;

static bool find_root_sets(JNIEnv *jni)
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
    return chm_is_key_set(jni, registry) && tracks && (!has_set || chm_is_key_set(jni, root_set));
}

static bool find_classes(JNIEnv *jni)
{
    const struct {
        jclass *mirror;
        const char *name;
    } classes[] = {
        {&reference_type, "java.lang.ref.Reference"},
        {&virtual_thread, "java.lang.VirtualThread"},
        {&flock_scope, "jdk.internal.misc.ThreadFlock$ThreadContainerImpl"},
        {&executor.mirror, executor.dotted_name},
        {&shared.mirror, shared.dotted_name},
        {&flock.mirror, flock.dotted_name},
    };
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (!jni_cache_class(jni, classes[i].mirror, classes[i].name))
            return false;
    return true;
}

static bool init_locked(JNIEnv *jni)
{
    const struct jni_field fields[] = {
        {&top_scope, "java/lang/Thread", "headStackableScopes", "L" SCOPE ";"},
        {&earlier_scope, SCOPE, "previous", "L" SCOPE ";"},
        {0},
    };
    reference_get = jni_method_id(jni, "java.lang.ref.Reference", "get", "()Ljava/lang/Object;");
    if (!reference_get)
        return false;
    if (!chm_sampler_init(jni))
        return false;
    if (!find_root_sets(jni))
        return false;
    if (!find_classes(jni))
        return false;
    return jni_field_ids(jni, fields);
}

bool containers_init(JNIEnv *jni)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic bool is_ready; /* its store pairs with its loads, and publishes what init_locked found */
    if (is_ready)
        return true;
    /* The JVM may have suspended the lock's holder inside a JNI call, so we wait for a second at most. */
    struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + NS_PER_S);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0)
        return false;
    if (!is_ready)
        is_ready = init_locked(jni);
    bool result = is_ready;
    pthread_mutex_unlock(&lock);
    return result;
}

bool containers_track_all(void)
{
    return root_set != NULL;
}

uintptr_t containers_root_set(void)
{
    return heap_global(root_set);
}

uintptr_t containers_registry(void)
{
    return heap_global(registry);
}

static bool is_in_use(JNIEnv *jni, struct container_kind *kind)
{
    if (!kind->threads && jni_class_is_initialised(kind->mirror))
        kind->threads = jni_field_id(jni, kind->slashed_name, kind->field_name, SET);
    return kind->threads != NULL;
}

void containers_forget(JNIEnv *jni)
{
    while (large_sets.count > 0)
        (*jni)->DeleteWeakGlobalRef(jni, large_sets.sets[--large_sets.count]);
    large_sets = (struct large_sets){.full_scan_budget = {.percent = FULL_SCAN_PERCENT}};
}

/* The state of one walk over all containers. */
struct traversal {
    const struct container_visitor *visitor; /* NULL in a full scan, which only looks for large sets */
    double chance;
    struct large_sets *large;  /* NULL if every thread is visited */
    unsigned known_large_sets; /* how many of those there were when the traversal began */
    bool has_flocks;
    int nesting;
};

static void visit_thread(struct chm_sampler *sampler, jobject thread, double weight);

static bool is_among(JNIEnv *jni, jobject set, const struct large_sets *large, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if ((*jni)->IsSameObject(jni, set, large->sets[i]))
            return true;
    return false;
}

static bool is_new_large_set(JNIEnv *jni, jobject set, const struct large_sets *large)
{
    return large->count < MAX_LARGE_SETS && chm_size(jni, set) >= LARGE_SET_THREADS &&
           !is_among(jni, set, large, large->count);
}

static void add_large_set(JNIEnv *jni, jobject set, struct large_sets *large)
{
    jweak weak = (*jni)->NewWeakGlobalRef(jni, set);
    (*jni)->ExceptionClear(jni);
    if (weak)
        large->sets[large->count++] = weak;
}

/* Samples the threads of one container. weight is 1/p, where p is the chance that the container was picked,
 * and its threads inherit it. A large container with a small p would cause rare, huge jumps in the profile.
 * So we add it to the large sets, once although a traversal may find it twice, and sample it at every later
 * tick. If the periodic full scan sees all containers, this one must be new and little time was missed, so
 * its weight is 1. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING deep at most
static void visit_found_set(struct chm_sampler *sampler, jobject set, double weight)
{
    JNIEnv *jni = sampler->jni;
    struct traversal *traversal = sampler->context;
    struct large_sets *large = traversal->large;
    if (!chm_is_key_set(jni, set) || traversal->nesting == MAX_NESTING)
        return;
    if (large && is_among(jni, set, large, traversal->known_large_sets))
        return; /* traverse has sampled it already */
    bool is_full_scan = !traversal->visitor;
    if (large && (weight > 1 || is_full_scan) && is_new_large_set(jni, set, large)) {
        add_large_set(jni, set, large);
        if (large->full_scan_saw_all)
            weight = 1;
    }
    traversal->nesting++;
    chm_sample(sampler, set, traversal->chance * weight, weight, visit_thread);
    traversal->nesting--;
}

/* Samples the structured task scopes that the thread `owner` has open. */
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_scopes(struct chm_sampler *sampler, jthread owner, double weight)
{
    JNIEnv *jni = sampler->jni;
    jobject scope = (*jni)->GetObjectField(jni, owner, top_scope);
    for (; scope; scope = jni_follow_field(jni, scope, earlier_scope)) {
        if (!(*jni)->IsInstanceOf(jni, scope, flock_scope))
            continue;
        if (!flock_of_scope)
            flock_of_scope = jni_field_id(jni, FLOCK "$ThreadContainerImpl", "flock", "L" FLOCK ";");
        if (!flock_of_scope)
            continue;
        jobject set =
            jni_follow_field(jni, (*jni)->GetObjectField(jni, scope, flock_of_scope), flock.threads);
        visit_found_set(sampler, set, weight);
        (*jni)->DeleteLocalRef(jni, set);
    }
}

/* Skips platform threads, which an executor may hold too. */
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_thread(struct chm_sampler *sampler, jobject thread, double weight)
{
    const struct traversal *traversal = sampler->context;
    if (!(*sampler->jni)->IsInstanceOf(sampler->jni, thread, virtual_thread))
        return;
    if (traversal->visitor)
        traversal->visitor->visit(traversal->visitor->context, sampler->jni, thread, weight);
    else if (weight > 1)
        traversal->large->full_scan_saw_all = false;
    if (traversal->has_flocks)
        visit_scopes(sampler, thread, weight);
}

/* NULL for a class of container that we do not know. */
static struct container_kind *kind_of(JNIEnv *jni, jobject container)
{
    if ((*jni)->IsInstanceOf(jni, container, executor.mirror))
        return &executor;
    if ((*jni)->IsInstanceOf(jni, container, shared.mirror))
        return &shared;
    return NULL;
}

/* reference is a member of the registry: a weak reference to a container. */
static void visit_registered(struct chm_sampler *sampler, jobject reference, double weight)
{
    JNIEnv *jni = sampler->jni;
    if (!(*jni)->IsInstanceOf(jni, reference, reference_type))
        return;
    jobject container = (*jni)->CallObjectMethod(jni, reference, reference_get);
    if (jni_threw(jni) || !container)
        return;
    struct container_kind *kind = kind_of(jni, container);
    jobject set = NULL;
    if (kind && is_in_use(jni, kind))
        set = (*jni)->GetObjectField(jni, container, kind->threads);
    visit_found_set(sampler, set, weight);
    (*jni)->DeleteLocalRef(jni, set);
    (*jni)->DeleteLocalRef(jni, container);
}

struct platform_visit {
    struct chm_sampler *sampler;
    double weight;
    unsigned count;
};

static void visit_platform_thread(JNIEnv *jni, jthread thread, void *context)
{
    (void)jni;
    struct platform_visit *visit = context;
    visit->count++;
    visit_scopes(visit->sampler, thread, visit->weight);
}

/* The JVM can only list all platform threads at once. If there are many, we do so only at a random share of
 * the ticks: with 1,280 threads, at one tick in 10, with a weight of 10. */
static void visit_scopes_of_platform_threads(struct chm_sampler *sampler)
{
    static _Atomic unsigned last_count;
    struct platform_visit visit = {.sampler = sampler, .weight = 1};
    if (sampler->is_bounded && last_count > PLATFORM_THREADS_PER_TICK)
        visit.weight = (double)last_count / PLATFORM_THREADS_PER_TICK;
    if (chm_random_fraction(sampler) * visit.weight >= 1)
        return;
    struct error unused;
    if (jni_each_thread(sampler->jni, visit_platform_thread, &visit, &unused))
        last_count = visit.count;
}

static void drop_empty_sets(JNIEnv *jni, struct large_sets *large)
{
    for (unsigned i = large->count; i-- > 0;) {
        jobject set = (*jni)->NewLocalRef(jni, large->sets[i]);
        if (!set || chm_size(jni, set) == 0) {
            (*jni)->DeleteWeakGlobalRef(jni, large->sets[i]);
            large->sets[i] = large->sets[--large->count];
        }
        (*jni)->DeleteLocalRef(jni, set);
    }
}

static void traverse(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random,
                     struct large_sets *large)
{
    struct traversal traversal = {
        .visitor = visitor,
        .chance = chance,
        .large = large,
        .known_large_sets = large ? large->count : 0,
        .has_flocks = is_in_use(jni, &flock),
    };
    struct chm_sampler sampler = {
        .jni = jni, .random = random, .is_bounded = large != NULL, .context = &traversal};
    if (root_set)
        chm_sample(&sampler, root_set, chance, 1, visit_thread);
    for (unsigned i = 0; large && i < traversal.known_large_sets; i++) {
        jobject set = (*jni)->NewLocalRef(jni, large->sets[i]);
        if (set)
            chm_sample(&sampler, set, chance, 1, visit_thread);
        (*jni)->DeleteLocalRef(jni, set);
    }
    double registered = large ? chm_size(jni, registry) : 0;
    double container_chance = registered > CONTAINERS_PER_TICK ? CONTAINERS_PER_TICK / registered : 1;
    chm_sample(&sampler, registry, container_chance, 1, visit_registered);
    if (traversal.has_flocks)
        visit_scopes_of_platform_threads(&sampler);
}

/* Looks for large sets under all threads, as often as the budget allows. If one virtual thread among 100,000
 * opens a large scope, sampling alone would take seconds to find that scope. */
static void full_scan(JNIEnv *jni, uint64_t random, struct large_sets *large)
{
    cpu_budget_refill(&large->full_scan_budget, monotonic_ns());
    if (cpu_budget_left_ns(&large->full_scan_budget) < 0 || !is_in_use(jni, &flock))
        return;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    large->full_scan_saw_all = true;
    traverse(jni, NULL, 1, random, large);
    cpu_budget_spend(&large->full_scan_budget, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

void containers_sample(JNIEnv *jni, const struct container_visitor *visitor, double chance, uint64_t random)
{
    drop_empty_sets(jni, &large_sets);
    full_scan(jni, ~random, &large_sets);
    traverse(jni, visitor, chance, random, &large_sets);
}

void containers_visit_all(JNIEnv *jni, const struct container_visitor *visitor)
{
    traverse(jni, visitor, 1, 0, NULL);
}
