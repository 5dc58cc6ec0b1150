#include "jvmti/walker_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/method_cache.h"
#include "jvmti/unwind/frames.h"

/* Each call has a line of its own, between two others. The compilers inline inner into outer.
 *
 *     final class wallprof.Check {
 *         static native void probe();
 *         static void inner() { probe(); }
 *         static void outer() { inner(); }
 *     }
 */
/* clang-format off */
static const char check_class[] =
    "\xca\xfe\xba\xbe" "\0\0\0\x34"                    /* Java 8 */
    "\0\x11"                                           /* constants 1 to 16 */
    "\1\0\x0e" "wallprof/Check"   "\7\0\1"             /* 1, and 2: that class */
    "\1\0\x10" "java/lang/Object" "\7\0\3"             /* 3, and 4: that class */
    "\1\0\5" "probe" "\1\0\5" "inner" "\1\0\5" "outer" /* 5, 6, 7 */
    "\1\0\3" "()V" "\1\0\4" "Code"                     /* 8, 9 */
    "\1\0\x0f" "LineNumberTable"                       /* 10 */
    "\1\0\x0a" "SourceFile" "\1\0\x0a" "Check.java"    /* 11, 12 */
    "\x0c\0\5\0\x08" "\x0a\0\2\0\x0d"                  /* 13: probe()V, and 14: that method */
    "\x0c\0\6\0\x08" "\x0a\0\2\0\x0f"                  /* 15: inner()V, and 16: that method */
    "\0\x30" "\0\2" "\0\4" "\0\0" "\0\0"               /* final; this; super; no interfaces; no fields */
    "\0\3"                                             /* methods */
    "\1\x08" "\0\5" "\0\x08" "\0\0"                    /* static native probe()V */
    "\0\x08" "\0\6" "\0\x08" "\0\1"                    /* static inner()V, with one attribute: */
    "\0\x09" "\0\0\0\x25" "\0\0" "\0\0"                /*   Code of 37 bytes; no stack; no locals */
    "\0\0\0\5" "\0" "\xb8\0\x0e" "\xb1" "\0\0"         /*   nop; invokestatic 14; return; no handlers */
    "\0\1" "\0\x0a" "\0\0\0\x0e" "\0\3"                /*   LineNumberTable: */
    "\0\0\0\1" "\0\1\0\2" "\0\4\0\3"                   /*     lines 1, 2 and 3 */
    "\0\x08" "\0\7" "\0\x08" "\0\1"                    /* static outer()V, with one attribute: */
    "\0\x09" "\0\0\0\x25" "\0\0" "\0\0"                /*   Code, as above */
    "\0\0\0\5" "\0" "\xb8\0\x10" "\xb1" "\0\0"         /*   nop; invokestatic 16; return; no handlers */
    "\0\1" "\0\x0a" "\0\0\0\x0e" "\0\3"                /*   LineNumberTable: */
    "\0\0\0\x0a" "\0\1\1\x2c" "\0\4\1\x2d"             /*     lines 10, 300 and 301 */
    "\0\1" "\0\x0b" "\0\0\0\2" "\0\x0c";               /* one attribute: SourceFile */
/* clang-format on */

enum { CHECKED_CALLS = 3 }; /* probe, inner and outer */

/* The state that walker_check shares with the native method probe. */
static struct {
    bool compares;
    enum walker_check_result result;
    bool outer_is_compiled;
    struct error *err;
} check;

static enum walker_check_result compare_call(JNIEnv *jni, const struct jvm_frame_info *ours,
                                             const jvmtiFrameInfo *info)
{
    struct jvm_frame_info theirs;
    enum walker_check_result result = WALKER_AGREES;
    if (method_name_from_jvmti(jni, info, &theirs) != JVM_STACK) {
        fail(check.err, "JVMTI did not name a frame to check the walker against");
        result = WALKER_UNCHECKED;
    } else if (strcmp(ours->method, theirs.method) != 0 || strcmp(ours->file, theirs.file) != 0 ||
               ours->line != theirs.line) {
        fail(check.err, "the walker failed its check: it did not find %s(%s:%d) where JVMTI did",
             theirs.method, theirs.file, theirs.line);
        result = WALKER_DIFFERS;
    }
    free(theirs.method);
    free(theirs.file);
    return result;
}

static enum walker_check_result result_of_failure(enum jvm_walk_result outcome)
{
    if (outcome == JVM_NO_MEMORY) {
        fail(check.err, "memory was too short to check the walker");
        return WALKER_UNCHECKED;
    }
    fail(check.err, "the walker failed its check: it could not read a stack that JVMTI could");
    return WALKER_DIFFERS;
}

static enum walker_check_result compare_stack(JNIEnv *jni, const struct jvm_stack *stack,
                                              const jvmtiFrameInfo *infos)
{
    static struct jvm_frame_infos calls;
    enum walker_check_result result = WALKER_AGREES;
    unsigned compared = 0;
    for (uint32_t i = 0; result == WALKER_AGREES && compared < CHECKED_CALLS; i++) {
        if (i == stack->count)
            return result_of_failure(JVM_UNWALKABLE);
        enum jvm_walk_result outcome = jvm_describe_frame(&stack->frames[i], &calls);
        if (outcome != JVM_STACK || compared + calls.count > CHECKED_CALLS)
            result = result_of_failure(outcome);
        for (uint32_t j = 0; result == WALKER_AGREES && j < calls.count; j++)
            result = compare_call(jni, &calls.call[j], &infos[compared++]);
        jvm_frame_infos_clear(&calls);
        check.outer_is_compiled = stack->frames[i].kind == FRAME_AT_CALL;
    }
    return result;
}

static enum walker_check_result compare_own_stack(JNIEnv *jni)
{
    enum { MAX_FRAMES = 16 };
    jvmtiFrameInfo infos[CHECKED_CALLS];
    jint count = 0;
    jvmtiError code = (*jvm_env.jvmti)->GetStackTrace(jvm_env.jvmti, NULL, 0, CHECKED_CALLS, infos, &count);
    if (code != JVMTI_ERROR_NONE || count != CHECKED_CALLS) {
        fail(check.err, "JVMTI gave no stack to check the walker against");
        return WALKER_UNCHECKED;
    }
    struct jvm_frame frames[MAX_FRAMES];
    int32_t words[MAX_FRAMES * JVM_FINGERPRINT_WORDS_PER_FRAME];
    struct jvm_stack stack = {.frames = frames, .capacity = MAX_FRAMES, .carriers = true};
    struct jvm_fingerprint fingerprint = {.words = words};
    struct jvm_thread self = {.id = (uintptr_t)jni - jvm_env.jni_in_thread,
                              .tid = (pid_t)syscall(SYS_gettid)};
    enum jvm_walk_result outcome = jvm_walk_remote(&self, NULL, &stack, &fingerprint);
    return outcome == JVM_STACK ? compare_stack(jni, &stack, infos) : result_of_failure(outcome);
}

static void JNICALL probe(JNIEnv *jni, jclass type)
{
    (void)type;
    if (check.compares)
        check.result = compare_own_stack(jni);
}

/* Compares the stack at the first call of outer. The other calls make the methods hot. */
static enum walker_check_result run_round(JNIEnv *jni, jclass type, jmethodID outer)
{
    enum { CALLS = 500 };
    for (int i = 0; i < CALLS; i++) {
        check.compares = i == 0;
        (*jni)->CallStaticVoidMethod(jni, type, outer);
        if (jni_threw(jni)) {
            fail(check.err, "the methods that check the walker could not run; the heap may be full");
            return WALKER_UNCHECKED;
        }
    }
    return check.result;
}

enum walker_check_result walker_check(JNIEnv *jni, bool has_compiler, struct error *err)
{
    static jclass type;
    jmethodID outer = NULL;
    if (jni_define_class(jni, &type, "wallprof/Check", check_class, sizeof check_class - 1) &&
        jni_register_native(jni, type, "probe", "()V", (void (*)(void))probe))
        outer = (*jni)->GetStaticMethodID(jni, type, "outer", "()V");
    if (jni_threw(jni) || !outer) {
        fail(err, "the class that checks the walker could not be defined; the heap may be full");
        return WALKER_UNCHECKED;
    }
    method_cache_prepare();
    check.err = err;
    const struct timespec interval = timespec_of(NS_PER_MS);
    for (int64_t deadline_ns = monotonic_ns() + NS_PER_S; monotonic_ns() < deadline_ns;) {
        enum walker_check_result result = run_round(jni, type, outer);
        if (result != WALKER_AGREES || check.outer_is_compiled || !has_compiler)
            return result;
        nanosleep(&interval, NULL);
    }
    fail(err, "the JVM did not compile the methods that check the walker within a second");
    return WALKER_UNCHECKED;
}
