#include "jvmti/fallback/method_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory/uthash_config.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/symbols/frame_name.h"
#include "jvmti/unwind/frames.h"

/* A position in a method. A jmethodID outlives a redefinition of its class, which may change the lines, so
 * each generation names its frames anew. The frame's stamp is the generation. */
struct site {
    struct jvm_frame frame;
    struct jvm_frame_info call;
    UT_hash_handle hh;
};

/* Held to change the table, and by other threads to read it. Never held across a call into the JVM. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct site *sites;
static uint64_t generation;

void method_cache_prepare(void)
{
    jvmtiCapabilities wanted = {.can_get_line_numbers = 1, .can_get_source_file_name = 1};
    (*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted);
}

/* Notes in *starved a call that failed for want of memory. */
static bool succeeded(jvmtiError code, bool *starved)
{
    *starved |= code == JVMTI_ERROR_OUT_OF_MEMORY;
    return code == JVMTI_ERROR_NONE;
}

static uint32_t bci_of(const jvmtiFrameInfo *info)
{
    return info->location > 0 ? (uint32_t)info->location : 0;
}

static int32_t line_of(const jvmtiFrameInfo *info, bool *starved)
{
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL;
    jvmtiLineNumberEntry best = {0};
    if (!succeeded((*jvm_env.jvmti)->GetLineNumberTable(jvm_env.jvmti, info->method, &count, &table),
                   starved))
        return 0;
    for (jint i = 0; i < count; i++)
        if (table[i].start_location <= bci_of(info) && table[i].start_location >= best.start_location)
            best = table[i];
    jvmti_deallocate(table);
    return best.line_number;
}

enum jvm_walk_result method_name_from_jvmti(JNIEnv *jni, const jvmtiFrameInfo *info,
                                            struct jvm_frame_info *call)
{
    jvmtiEnv *jvmti = jvm_env.jvmti;
    bool starved = false;
    *call = (struct jvm_frame_info){0};
    jclass holder = NULL; /* keeps the class loaded from here on */
    if (!succeeded((*jvmti)->GetMethodDeclaringClass(jvmti, info->method, &holder), &starved) || !holder)
        return starved ? JVM_NO_MEMORY : JVM_UNLOADED;
    char *signature = NULL;
    char *name = NULL;
    char *file = NULL;
    if (!succeeded((*jvmti)->GetMethodName(jvmti, info->method, &name, NULL, NULL), &starved))
        name = NULL;
    call->line = line_of(info, &starved);
    if (!succeeded((*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL), &starved))
        signature = NULL;
    if (!succeeded((*jvmti)->GetSourceFileName(jvmti, holder, &file), &starved))
        file = NULL;
    enum jvm_walk_result outcome = JVM_UNLOADED;
    if (signature && name) {
        signature[strlen(signature) - 1] = '\0'; /* "Ljava/lang/Thread;" */
        outcome =
            frame_info_set_names(call, signature + 1, name, file ? file : "") ? JVM_STACK : JVM_NO_MEMORY;
    }
    jvmti_deallocate(signature);
    jvmti_deallocate(name);
    jvmti_deallocate(file);
    (*jni)->DeleteLocalRef(jni, holder);
    return starved ? JVM_NO_MEMORY : outcome;
}

static void free_site(struct site *site)
{
    free(site->call.method);
    free(site->call.file);
    free(site);
}

static struct site *find(const struct jvm_frame *frame)
{
    struct site *site = NULL;
    HASH_FIND(hh, sites, frame, sizeof *frame, site);
    return site;
}

static bool insert(struct site *site)
{
    pthread_mutex_lock(&lock);
    HASH_ADD(hh, sites, frame, sizeof site->frame, site);
    pthread_mutex_unlock(&lock);
    return site->hh.tbl != NULL;
}

enum jvm_walk_result method_cache_add(JNIEnv *jni, const jvmtiFrameInfo *info, struct jvm_frame *frame)
{
    *frame = (struct jvm_frame){.code = (uintptr_t)info->method,
                                .generation = generation,
                                .position = bci_of(info),
                                .kind = FRAME_FROM_JVMTI};
    if (find(frame))
        return JVM_STACK;
    struct site *site = calloc(1, sizeof *site);
    if (!site)
        return JVM_NO_MEMORY;
    site->frame = *frame;
    enum jvm_walk_result outcome = method_name_from_jvmti(jni, info, &site->call);
    if (outcome == JVM_STACK && !insert(site))
        outcome = JVM_NO_MEMORY;
    if (outcome != JVM_STACK)
        free_site(site);
    return outcome;
}

/* uthash keeps the order of insertion, so the oldest come first. */
static void forget_before(uint64_t first_kept)
{
    pthread_mutex_lock(&lock);
    for (struct site *site = sites, *next; site && site->frame.generation < first_kept; site = next) {
        next = site->hh.next;
        HASH_DEL(sites, site); // NOLINT(clang-analyzer-unix.Malloc): it does not follow uthash's links
        free_site(site);
    }
    pthread_mutex_unlock(&lock);
}

void method_cache_trim(void)
{
    forget_before(generation++);
}

void method_cache_clear(void)
{
    forget_before(++generation);
}

enum jvm_walk_result method_cache_calls(const struct jvm_frame *frame, struct jvm_frame_infos *calls)
{
    enum jvm_walk_result outcome = JVM_UNLOADED;
    pthread_mutex_lock(&lock);
    const struct site *site = find(frame);
    if (site)
        outcome = frame_infos_add(calls, site->call.method, site->call.file, site->call.line);
    pthread_mutex_unlock(&lock);
    return outcome;
}
