/* An agent that exposes the walker, and JVMTI's own view of the same stacks, to java-test/walker/. */
#include "tests/walker/probe.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sample/signal_slot.h"
#include "base/hash.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/method_cache.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/os/libraries.h"
#include "jvmti/symbols/frame_name.h"
#include "jvmti/unwind/frames.h"

enum { MAX_FRAMES = 32768 };

static struct jvm_frame frames[MAX_FRAMES];
static int32_t fingerprint_words[MAX_FRAMES * JVM_FINGERPRINT_WORDS_PER_FRAME];
static struct jvm_frame_infos calls;
static char text[4 << 20];

static void require(bool good, const struct error *err)
{
    if (!good) {
        fprintf(stderr, "probe: %s\n", err->message);
        abort();
    }
}

static void on_started(void)
{
    struct error err;
    require(jvm_init(&err) && (jvm_can_walk_stacks() || fail(&err, "this JVM is not recognised")) &&
                signal_slots_open(0, &err),
            &err);
}

static void on_exiting(void)
{
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) // NOLINT: JVMTI's signature
{
    (void)options, (void)reserved;
    struct error err;
    jvmtiCapabilities needed = {.can_suspend = 1, .can_get_line_numbers = 1, .can_get_source_file_name = 1};
    require(jvm_connect(vm, &(struct jvm_callbacks){on_started, on_exiting}, &err) &&
                jvmti_check((*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &needed), "suspend", &err),
            &err);
    return JNI_OK;
}

static void print_calls(FILE *out)
{
    for (uint32_t i = 0; i < calls.count; i++)
        fprintf(out, "%s(%s:%d)\n", calls.call[i].method, calls.call[i].file, calls.call[i].line);
    jvm_frame_infos_clear(&calls);
}

static FILE *open_text(void)
{
    text[0] = '\0';
    return fmemopen(text, sizeof text, "w");
}

jstring probe_describe(JNIEnv *jni, enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    FILE *out = open_text();
    for (uint32_t i = 0; outcome == JVM_STACK && i < stack->count; i++) {
        outcome = jvm_describe_frame(&stack->frames[i], &calls);
        print_calls(out);
    }
    fputs(stack->truncated ? "[truncated]\n" : "", out);
    fclose(out);
    if (outcome != JVM_STACK && outcome != JVM_NO_FRAMES)
        snprintf(text, sizeof text, "!%s", outcome == JVM_DEOPTIMIZING ? "deoptimizing" : "unknown");
    return (*jni)->NewStringUTF(jni, text);
}

struct jvm_thread probe_identify(JNIEnv *jni, jthread thread)
{
    uintptr_t id = (uintptr_t)(*jni)->GetLongField(jni, thread, jvm_env.thread_address);
    return (struct jvm_thread){
        .id = id, .tid = (pid_t)safe_read_u32(safe_read_word(id + layout.os.os_thread) + layout.os.tid)};
}

/* The previous walk, so that the next walk of the same thread can reuse its prefix. */
static struct {
    uintptr_t id;
    uint32_t code_epoch;
    struct jvm_fingerprint fingerprint;
    int32_t words[MAX_FRAMES * JVM_FINGERPRINT_WORDS_PER_FRAME];
    struct jvm_frame prefix[MAX_FRAMES];
    uint32_t prefix_count;
} last;
static jint walks_on_prefix;

static void complete_and_keep(uintptr_t id, struct jvm_stack *stack,
                              const struct jvm_fingerprint *fingerprint)
{
    if (stack->on_prefix) {
        memcpy(frames + stack->count, last.prefix, last.prefix_count * sizeof *frames);
        stack->count += last.prefix_count;
        walks_on_prefix++;
    } else {
        last.prefix_count = stack->prefix_count;
        memcpy(last.prefix, frames + stack->count - last.prefix_count, last.prefix_count * sizeof *frames);
    }
    last.id = id;
    last.code_epoch = jvm_code_epoch();
    last.fingerprint = *fingerprint;
    last.fingerprint.words = memcpy(last.words, fingerprint->words, fingerprint->count * sizeof *last.words);
}

static jstring walk_by_signal(JNIEnv *jni, struct jvm_thread *target)
{
    jvm_list_libraries(false);
    jvm_update_libraries();
    struct signal_slot *slot =
        signal_request(target, &(struct jvm_stack){.capacity = MAX_FRAMES}, NULL, NULL);
    const struct signal_result *answer;
    while (!(answer = signal_slot_result(slot)))
        usleep(10);
    jstring result = probe_describe(jni, answer->outcome, &answer->stack);
    signal_slot_release(slot);
    return result;
}

/* On JDK 8, a thread that is suspended at a safepoint poll keeps the state "in Java". aarch64 allows no
 * remote walk in that state, so the sampler signals the thread. */
static bool needs_signal(uintptr_t id)
{
    return !STORES_ARRIVE_IN_ORDER && java_thread_in_java(id) && java_thread_anchor(id).sp;
}

JNIEXPORT jstring JNICALL Java_walker_Probe_walk(JNIEnv *jni, jclass type, jthread thread)
{
    (void)type;
    struct jvm_stack stack = {.frames = frames, .capacity = MAX_FRAMES / 2};
    struct jvm_fingerprint fingerprint = {.words = fingerprint_words};
    struct jvm_thread target = probe_identify(jni, thread);
    const struct jvm_fingerprint *earlier =
        last.id == target.id && last.code_epoch == jvm_code_epoch() ? &last.fingerprint : NULL;
    enum jvm_walk_result outcome = JVM_MOVED;
    /* A suspended thread may still be on its way to the place where it stops. */
    for (int i = 0; i < 100000 && (outcome == JVM_MOVED || outcome == JVM_RUNNING); i++) {
        outcome = jvm_walk_remote(&target, earlier, &stack, &fingerprint);
        if (outcome == JVM_RUNNING && needs_signal(target.id))
            return walk_by_signal(jni, &target);
        sched_yield();
    }
    if (outcome == JVM_STACK)
        complete_and_keep(target.id, &stack, &fingerprint);
    return probe_describe(jni, outcome, &stack);
}

JNIEXPORT jint JNICALL Java_walker_Probe_walksOnPrefix(JNIEnv *jni, jclass type)
{
    (void)jni, (void)type;
    return walks_on_prefix;
}

JNIEXPORT jstring JNICALL Java_walker_Probe_interrupt(JNIEnv *jni, jclass type, jthread thread)
{
    (void)type;
    struct jvm_thread target = probe_identify(jni, thread);
    return walk_by_signal(jni, &target);
}

/* The names come from the fallback's method cache, which asks JVMTI. */
JNIEXPORT jstring JNICALL Java_walker_Probe_getStackTrace(JNIEnv *jni, jclass type, jthread thread)
{
    (void)type;
    static jvmtiFrameInfo infos[MAX_FRAMES];
    jint count = 0;
    (*jvm_env.jvmti)->GetStackTrace(jvm_env.jvmti, thread, 0, MAX_FRAMES, infos, &count);
    method_cache_clear();
    for (jint i = 0; i < count; i++)
        method_cache_add(jni, &infos[i], &frames[i]);
    return probe_describe(jni, JVM_STACK, &(struct jvm_stack){.frames = frames, .count = (uint32_t)count});
}

JNIEXPORT void JNICALL Java_walker_Probe_suspend(JNIEnv *jni, jclass type, jthread thread, jboolean suspend)
{
    (void)jni, (void)type;
    struct error err;
    jvmtiEnv *jvmti = jvm_env.jvmti;
    require(
        jvmti_check(suspend ? (*jvmti)->SuspendThread(jvmti, thread) : (*jvmti)->ResumeThread(jvmti, thread),
                    "suspend or resume", &err),
        &err);
}

/* Overwrites one of the words that a walk reads, walks, and restores the word. Returns whether the walker
 * refused the stack. */
static bool refuses_damage(struct jvm_thread *target, uint64_t random)
{
    struct jvm_stack stack = {.frames = frames, .capacity = MAX_FRAMES};
    struct jvm_fingerprint fingerprint = {.words = fingerprint_words};
    if (jvm_walk_remote(target, NULL, &stack, &fingerprint) != JVM_STACK)
        abort();
    uintptr_t *word =
        (uintptr_t *)words_from(fingerprint.origin, fingerprint.words[random % fingerprint.count]);
    uintptr_t other =
        *(uintptr_t *)words_from(fingerprint.origin, fingerprint.words[(random >> 16) % fingerprint.count]);
    uintptr_t saved = *word;
    const uintptr_t damage[] = {0, random, (random >> 17) & ~(uintptr_t)7, saved + 8, saved - 4096, other};
    *word = damage[(random >> 32) % (sizeof damage / sizeof *damage)];
    if (*word != saved && jvm_fingerprint_unchanged(target, &fingerprint))
        abort();
    enum jvm_walk_result outcome = jvm_walk_remote(target, NULL, &stack, &fingerprint);
    for (uint32_t i = 0; outcome == JVM_STACK && i < stack.count; i++) {
        outcome = jvm_describe_frame(&frames[i], &calls);
        jvm_frame_infos_clear(&calls);
    }
    *word = saved;
    return outcome != JVM_STACK;
}

/* Runs in a forked child, because the JVM may read the damaged stack too. */
JNIEXPORT jint JNICALL Java_walker_Probe_walkDamaged(JNIEnv *jni, jclass type, jthread thread, jint walks)
{
    (void)type;
    struct jvm_thread target = probe_identify(jni, thread);
    pid_t child = fork();
    if (child == 0) {
        int refused = 0;
        for (int i = 0; i < walks; i++)
            refused += refuses_damage(&target, random_at(1, (uint64_t)i));
        _exit(100 + 100 * refused / walks); /* clear of the codes with which a JVM dies */
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) - 100 : -1;
}

JNIEXPORT jboolean JNICALL Java_walker_Probe_epochSeesOppositeChanges(JNIEnv *jni, jclass type)
{
    (void)jni, (void)type;
    bool was_enabled = atomic_exchange(&vthreads_enabled, true);
    uint32_t before = jvm_code_epoch();
    vthreads_enabled = false;
    libraries_changes++;
    uint32_t after = jvm_code_epoch();
    vthreads_enabled = was_enabled;
    return before != after;
}
