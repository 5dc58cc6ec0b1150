#include "jvmti/request/libraries.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/text.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/executors/fields.h"
#include "jvmti/request/kept.h"
#include "jvmti/request/mdc.h"

static bool has_mdc_key(const struct libraries *libraries, uintptr_t value)
{
    for (size_t i = 0; i < libraries->mdc_key_count; i++)
        if (is_object(mdc_get(value, libraries->mdc_keys[i], NULL)))
            return true;
    return false;
}

static void learn_from_map(struct libraries *libraries, uintptr_t map)
{
    uint32_t gcs = gc_count();
    struct references entries = references_of(object_follow(map, "table"), MAX_THREAD_LOCALS);
    for (uint32_t i = 0; i < entries.count; i++) {
        uintptr_t entry = reference_at(references_address(entries, i));
        uintptr_t value = object_follow(entry, "value");
        if (!is_object(value))
            continue;
        enum library_class class = library_class_of(value);
        if (class != CLASS_JETTY_CONNECTION && class != CLASS_CONTEXT && !has_mdc_key(libraries, value))
            continue;
        uintptr_t key = object_follow(entry, "referent");
        uint32_t hash = thread_local_hash(key);
        if (!is_object(key) || !reads_hold(gcs))
            continue;
        if (class == CLASS_JETTY_CONNECTION)
            local_keys_add(&libraries->jetty_connections, hash);
        else if (local_keys_add(&libraries->candidates, hash))
            libraries->needs_search = true;
    }
}

void libraries_learn_from(struct libraries *libraries, uintptr_t thread)
{
    learn_from_map(libraries, object_follow(thread, "threadLocals"));
    if (libraries->mdc_key_count > 0)
        learn_from_map(libraries, object_follow(thread, "inheritableThreadLocals"));
}

/* ---- The search */

/* A static field, which holds the ThreadLocal, or an object that has it in one of holder_fields. */
static const struct static_field {
    const char *class_suffix;
    const char *name;
    bool is_mdc;
} static_fields[] = {
    {"/opentelemetry/context/ThreadLocalContextStorage", "THREAD_LOCAL_STORAGE", false},
    {"/slf4j/MDC", "mdcAdapter", true},
    {"/slf4j/MDC", "MDC_ADAPTER", true}, /* from SLF4J 2.0.17 on */
    {"/logging/log4j/ThreadContext", "contextMap", true},
    {"/log4j/MDC", "mdc", true},
};

static const char *const holder_fields[] = {
    "readWriteThreadLocalMap",   /* logback 1.3.8, 1.4.8 and later */
    "copyOnThreadLocal",         /* older logback */
    "inheritableThreadLocalMap", /* SLF4J's BasicMDCAdapter */
    "localState",                /* log4j 2.24 and later */
    "localMap",                  /* older log4j 2, and its other kinds of map */
    "tlm",                       /* log4j 1 and reload4j */
};

/* A local reference, or NULL. JNI's own lookup needs the exact signature, which shading changes. */
static jobject static_object(JNIEnv *jni, jclass type, const char *wanted)
{
    enum { STATIC_MODIFIER = 8 };
    jvmtiEnv *jvmti = jvm_env.jvmti;
    jint count = 0;
    jfieldID *fields = NULL;
    if ((*jvmti)->GetClassFields(jvmti, type, &count, &fields) != JVMTI_ERROR_NONE)
        return NULL;
    jobject value = NULL;
    for (jint i = 0; i < count && !value; i++) {
        jint modifiers = 0;
        char *name = NULL;
        char *signature = NULL;
        (*jvmti)->GetFieldModifiers(jvmti, type, fields[i], &modifiers);
        if (!(modifiers & STATIC_MODIFIER) ||
            (*jvmti)->GetFieldName(jvmti, type, fields[i], &name, &signature, NULL) != JVMTI_ERROR_NONE)
            continue;
        if (signature[0] == 'L' && strcmp(name, wanted) == 0)
            value = (*jni)->GetStaticObjectField(jni, type, fields[i]);
        jvmti_deallocate(name);
        jvmti_deallocate(signature);
    }
    jvmti_deallocate(fields);
    return value;
}

static void add_key(JNIEnv *jni, struct local_keys *keys, jobject object)
{
    jint hash = 0;
    bool is_found = int_field(jni, object, "threadLocalHashCode", &hash);
    for (size_t i = 0; !is_found && i < sizeof holder_fields / sizeof *holder_fields; i++)
        is_found =
            int_field(jni, object_field(jni, object, holder_fields[i], "L"), "threadLocalHashCode", &hash);
    if (is_found)
        local_keys_add(keys, (uint32_t)hash);
}

static void search_class(struct libraries *libraries, JNIEnv *jni, jclass type)
{
    char *name = NULL;
    if ((*jvm_env.jvmti)->GetClassSignature(jvm_env.jvmti, type, &name, NULL) != JVMTI_ERROR_NONE)
        return;
    name[strcspn(name, ";")] = '\0';
    for (size_t i = 0; i < sizeof static_fields / sizeof *static_fields; i++) {
        const struct static_field *field = &static_fields[i];
        if (!find_suffix(name, field->class_suffix) || !jni_push_frame(jni, 16))
            continue;
        add_key(jni, field->is_mdc ? &libraries->mdcs : &libraries->contexts,
                static_object(jni, type, field->name));
        (*jni)->PopLocalFrame(jni, NULL);
    }
    jvmti_deallocate(name);
}

static bool search_classes(struct libraries *libraries, JNIEnv *jni)
{
    if (!jni_push_frame(jni, 16))
        return false;
    jint count = 0;
    jclass *types = NULL;
    bool has_list = (*jvm_env.jvmti)->GetLoadedClasses(jvm_env.jvmti, &count, &types) == JVMTI_ERROR_NONE;
    if (has_list) {
        jni_ensure_capacity(jni, count);
        for (jint i = 0; i < count; i++)
            search_class(libraries, jni, types[i]);
        jvmti_deallocate(types);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    return has_list;
}

/* The gap doubles, since an application may make ever new ThreadLocals that look like a library's. */
void libraries_poll(struct libraries *libraries, JNIEnv *jni)
{
    const int64_t first_gap_ns = 50 * NS_PER_MS;
    const int64_t longest_gap_ns = 30 * NS_PER_S;
    if (monotonic_ns() < libraries->next_search_ns || !atomic_exchange(&libraries->needs_search, false))
        return;
    if (!search_classes(libraries, jni))
        libraries->needs_search = true;
    libraries->search_gap_ns = earlier_of(first_gap_ns + 2 * libraries->search_gap_ns, longest_gap_ns);
    libraries->next_search_ns = monotonic_ns() + libraries->search_gap_ns;
}
