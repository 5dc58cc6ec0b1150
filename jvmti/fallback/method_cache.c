#include "jvmti/fallback/method_cache.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory/uthash_config.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/symbols/frame_name.h"
#include "jvmti/unwind/frames.h"

/* The name of one position in a method. A jmethodID outlives a redefinition of its class, which may change
 * the line numbers. So the key includes a generation, and each generation looks up its names again. */
struct method_cache_entry {
    struct jvm_frame frame;
    struct jvm_frame_info call;
    UT_hash_handle hh;
};

/* Held to change `entries`. wallprof-stacks is the only writer, so only other threads need it to read. Never
 * held across a call into the JVM. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct method_cache_entry *entries;
static uint64_t generation;

void method_cache_prepare(void)
{
    jvmtiCapabilities wanted = {.can_get_line_numbers = 1, .can_get_source_file_name = 1};
    (*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted);
}

/* Whether a JVMTI call succeeded. Sets *out_of_memory if that is why it failed. */
static bool succeeded(jvmtiError code, bool *out_of_memory)
{
    *out_of_memory |= code == JVMTI_ERROR_OUT_OF_MEMORY;
    return code == JVMTI_ERROR_NONE;
}

static uint32_t bci_of(const jvmtiFrameInfo *info)
{
    return info->location > 0 ? (uint32_t)info->location : 0;
}

static int32_t line_of(const jvmtiFrameInfo *info, bool *out_of_memory)
{
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL;
    jvmtiLineNumberEntry best = {0};
    if (!succeeded((*jvm_env.jvmti)->GetLineNumberTable(jvm_env.jvmti, info->method, &count, &table),
                   out_of_memory))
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
    bool out_of_memory = false;
    *call = (struct jvm_frame_info){0};
    jclass holder = NULL; /* keeps the class loaded from here on */
    if (!succeeded((*jvmti)->GetMethodDeclaringClass(jvmti, info->method, &holder), &out_of_memory) ||
        !holder)
        return out_of_memory ? JVM_NO_MEMORY : JVM_UNLOADED;
    char *signature = NULL;
    char *name = NULL;
    char *file = NULL;
    if (!succeeded((*jvmti)->GetMethodName(jvmti, info->method, &name, NULL, NULL), &out_of_memory))
        name = NULL;
    call->line = line_of(info, &out_of_memory);
    if (!succeeded((*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL), &out_of_memory))
        signature = NULL;
    if (!succeeded((*jvmti)->GetSourceFileName(jvmti, holder, &file), &out_of_memory))
        file = NULL;
    enum jvm_walk_result result = JVM_UNLOADED;
    if (signature && name) {
        signature[strlen(signature) - 1] = '\0'; /* "Ljava/lang/Thread;" */
        result =
            frame_info_set_names(call, signature + 1, name, file ? file : "") ? JVM_STACK : JVM_NO_MEMORY;
    }
    jvmti_deallocate(signature);
    jvmti_deallocate(name);
    jvmti_deallocate(file);
    (*jni)->DeleteLocalRef(jni, holder);
    return out_of_memory ? JVM_NO_MEMORY : result;
}

static void free_entry(struct method_cache_entry *entry)
{
    free(entry->call.method);
    free(entry->call.file);
    free(entry);
}

static struct method_cache_entry *find(const struct jvm_frame *frame)
{
    struct method_cache_entry *entry = NULL;
    HASH_FIND(hh, entries, frame, sizeof *frame, entry);
    return entry;
}

static bool insert(struct method_cache_entry *entry)
{
    pthread_mutex_lock(&lock);
    HASH_ADD(hh, entries, frame, sizeof entry->frame, entry);
    pthread_mutex_unlock(&lock);
    return entry->hh.tbl != NULL;
}

/* Takes over call's texts. `named` is the result of getting them. */
static enum jvm_walk_result add(const struct jvm_frame *frame, struct jvm_frame_info call,
                                enum jvm_walk_result named)
{
    struct method_cache_entry *entry = named == JVM_STACK ? malloc(sizeof *entry) : NULL;
    if (entry) {
        *entry = (struct method_cache_entry){.frame = *frame, .call = call};
        if (insert(entry))
            return JVM_STACK;
    }
    free(entry);
    free(call.method);
    free(call.file);
    return named == JVM_STACK ? JVM_NO_MEMORY : named;
}

enum jvm_walk_result method_cache_add(JNIEnv *jni, const jvmtiFrameInfo *info, struct jvm_frame *frame)
{
    *frame = (struct jvm_frame){.code = (uintptr_t)info->method,
                                .generation = generation,
                                .position = bci_of(info),
                                .kind = FRAME_FROM_JVMTI};
    if (find(frame))
        return JVM_STACK;
    struct jvm_frame_info call;
    enum jvm_walk_result named = method_name_from_jvmti(jni, info, &call);
    return add(frame, call, named);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

enum jvm_walk_result method_cache_add_names(const char *class_name, const char *method, const char *file,
                                            int32_t line, struct jvm_frame *frame)
{
    *frame = (struct jvm_frame){.code = hash_text(hash_text(hash_text(0, class_name), method), file),
                                .generation = generation,
                                .position = (uint32_t)line,
                                .kind = FRAME_FROM_JVMTI};
    if (find(frame))
        return JVM_STACK;
    struct jvm_frame_info call = {.line = line};
    bool is_named = frame_info_set_names(&call, class_name, method, file);
    return add(frame, call, is_named ? JVM_STACK : JVM_NO_MEMORY);
}

/* uthash keeps the order of insertion, so the oldest come first. */
static void forget_before(uint64_t first_kept)
{
    pthread_mutex_lock(&lock);
    for (struct method_cache_entry *entry = entries, *next; entry && entry->frame.generation < first_kept;
         entry = next) {
        next = entry->hh.next;
        HASH_DEL(entries, entry); // NOLINT(clang-analyzer-unix.Malloc): it does not follow uthash's links
        free_entry(entry);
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
    enum jvm_walk_result result = JVM_UNLOADED;
    pthread_mutex_lock(&lock);
    const struct method_cache_entry *entry = find(frame);
    if (entry)
        result = frame_infos_add(calls, entry->call.method, entry->call.file, entry->call.line);
    pthread_mutex_unlock(&lock);
    return result;
}
