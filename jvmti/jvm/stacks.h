/* Walks stacks and names their frames. Part of jvmti/jvm.h. All functions here only read.
 *
 * To sample a thread, call jvm_walk_remote, which works unless the thread is running Java code. If it returns
 * JVM_RUNNING, signal the thread and call jvm_walk_in_handler there. At later ticks,
 * jvm_fingerprint_unchanged shows cheaply that a waiting thread still has the same stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/call_context.h"
#include "jvmti/jvm/threads.h"

enum jvm_walk_result {
    JVM_STACK,        /* success */
    JVM_NO_FRAMES,    /* success, but the thread is in no Java method */
    JVM_UNSTARTED,    /* a virtual thread that has not run yet */
    JVM_SWITCHING,    /* a virtual thread is being mounted or unmounted, or has been since the tick */
    JVM_UNWALKABLE,   /* the frames make no sense */
    JVM_DEOPTIMIZING, /* the JVM is rebuilding the frames */
    JVM_IN_GC,        /* the collector may be moving a virtual thread's frames */
    JVM_UNLOADED,     /* a method was unloaded before it was named */
    JVM_ENDED,        /* the thread has ended */
    JVM_NO_MEMORY,
    JVM_RUNNING,  /* only the thread itself can walk its stack now, so signal it */
    JVM_MOVED,    /* the stack changed during the walk */
    JVM_CARRYING, /* the thread carries a virtual thread, which is charged for this time instead */
};

/* One frame of the machine stack. Opaque, except that equal frames have equal names. */
struct jvm_frame {
    uintptr_t code;
    uint64_t generation; /* tells apart the code that was at that address at different times */
    uint32_t position;
    uint32_t kind;
};

/* What a thread is doing, as far as that can be told without the names of its frames. */
enum jvm_activity {
    JVM_RUNNABLE,       /* on a CPU, or waiting for one */
    JVM_IN_NATIVE,      /* blocked in native code */
    JVM_VM_BLOCKED,     /* blocked in the JVM: in a park, wait or sleep, or at a safepoint or the like */
    JVM_MONITOR_ENTER,  /* waiting for a monitor that another thread holds */
    JVM_NO_JAVA_FRAMES, /* blocked, with no Java frames */
    JVM_READY,          /* a virtual thread that is waiting for a carrier */
    JVM_SLEEPING,       /* in Thread.sleep; only the fallback tells this from JVM_VM_BLOCKED */
    JVM_WAITING,        /* in a park or Object.wait; likewise */
};

struct jvm_stack {
    /* The caller sets these: */
    struct jvm_frame *frames; /* a buffer, which the walk fills from the leaf to the root */
    uint32_t capacity;
    bool native;       /* include native frames */
    bool carriers;     /* walk a carrier's own stack instead of returning JVM_CARRYING */
    uintptr_t monitor; /* the address of a jvm_lock that is a monitor, to find monitor_taker; or 0 */

    /* The walk sets these: */
    uint32_t count;
    uint32_t prefix_count; /* this many frames at the root's end form the new fingerprint's prefix */
    bool on_prefix; /* the stack continues with the earlier fingerprint's prefix, which is not in frames */
    bool truncated; /* frames at the root's end did not fit */
    bool running;   /* the signal found the thread where jvm_walk_remote would return JVM_RUNNING */
    bool in_java;   /* the signal found the thread in the JVM's state "in Java" */
    bool in_continuation; /* the walk met a continuation's frames */
    bool is_polling;      /* a virtual thread is parked until polled_fd is ready */
    int32_t polled_fd;
    enum jvm_activity activity;
    /* Stands for the outermost method that holds `monitor`, without a line. Its code is 0 if none was found,
     * as when that method is running compiled code, or its frame is in the heap. */
    struct jvm_frame monitor_taker;
};

/* Where a thread last left Java code (HotSpot's JavaFrameAnchor). A change shows that the thread has moved.
 * No change proves nothing, since two different waits can share these values. */
struct jvm_frame_anchor {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
};

/* The part of a deep stack near its root, such as a server's request loop. While a thread moves about above
 * it, a walk only compares the prefix's stack words and does not walk its frames again. Opaque. */
struct jvm_stack_prefix {
    uintptr_t sp; /* 0 if there is no prefix */
    uintptr_t pc;
    uintptr_t fp_slot;
    uint64_t hash;
    uint32_t first_word;
    uint32_t distance; /* in frames from the leaf, when the prefix was chosen */
};

/* The positions and a hash of every stack word that a walk read. While those words and the anchor are
 * unchanged, another walk would take the same steps and find the same frames. */
struct jvm_fingerprint {
    int32_t *words; /* the caller's buffer; the positions are relative to origin */
    uint32_t count;
    uintptr_t origin;
    uint64_t hash;
    struct jvm_frame_anchor anchor;
    int64_t cpu_ns; /* native frames have no words here, so the thread's CPU time is compared; else 0 */
    struct jvm_stack_prefix prefix;
};

enum { JVM_FINGERPRINT_WORDS_PER_FRAME = 12 }; /* enough for a Java frame and the stubs around it */

/* ---- Walking */

/* False in the fallback (fallback.h), where no thread may be walked or signalled. */
bool jvm_can_walk_stacks(void);

/* Keeps our handlers for SIGSEGV and SIGBUS, which catch a read that faults, in front of any that a library
 * has installed since. That works three times for each signal. After that it returns false, and each read is
 * a system call until a later check finds ours back. Call it before each round of reads, from any thread. */
bool jvm_check_fault_handlers(void);

/* These keep the table of loaded libraries, whose frames walks pass through. jvm_list_libraries looks for
 * changes. It may wait for the loader's lock, so call it without the sampler lock. jvm_update_libraries, with
 * the sampler lock, applies what was found. jvm_forget_libraries frees the table. */
void jvm_list_libraries(bool for_native_frames);
void jvm_update_libraries(void);
void jvm_forget_libraries(void);

/* Walks the stack of another thread, which is blocked or in native code, without stopping it.
 *
 * earlier is the thread's latest valid fingerprint from the current jvm_code_epoch, or NULL.
 * fingerprint->words must hold JVM_FINGERPRINT_WORDS_PER_FRAME for each frame of stack->capacity. The new
 * fingerprint is valid after JVM_STACK and JVM_NO_FRAMES. A virtual thread gets neither a fingerprint nor
 * native frames. */
enum jvm_walk_result jvm_walk_remote(struct jvm_thread *thread, const struct jvm_fingerprint *earlier,
                                     struct jvm_stack *stack, struct jvm_fingerprint *fingerprint);

/* Walks the calling thread's stack from a signal handler's context, after checking that the calling thread is
 * still `thread`. Signal-safe. */
enum jvm_walk_result jvm_walk_in_handler(const struct jvm_thread *thread, void *ucontext,
                                         struct jvm_stack *stack);

/* If the signal made a system call fail with EINTR, arranges for that call to be repeated when the handler
 * returns, and returns true. Does nothing if the EINTR may be due to another signal. Call it last, from the
 * handler of own_signal, which must block all signals but the faults. Signal-safe. */
bool jvm_restart_system_call(void *ucontext, int own_signal);

/* ---- Checking a thread without a walk */

/* Whether the thread's anchor says that it is running Java code. */
bool jvm_runs_java(uintptr_t id);

bool jvm_anchor_unchanged(uintptr_t id, const struct jvm_frame_anchor *anchor);
bool jvm_fingerprint_unchanged(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint);

enum { CACHE_LINE_BYTES = 64 };

/* Load into the CPU's cache what those two will read, so that the misses for many threads overlap. */
void jvm_anchor_prefetch(uintptr_t id);
void jvm_fingerprint_prefetch(const struct jvm_fingerprint *fingerprint);

/* The current activity of a thread that has not moved since a jvm_walk_remote without native frames. May ask
 * the kernel. */
enum jvm_activity jvm_activity(struct jvm_thread *thread);

/* A number that changes with each collection, each library that is found, and jvm_virtual_begin. After a
 * change, the addresses in older fingerprints may mean something else. */
uint32_t jvm_code_epoch(void);

/* ---- Naming frames */

enum { JVM_MAX_INLINED = 256 }; /* the compilers stop at about 100 */

/* A place in a method's bytecode. Opaque; zero if it is not known. */
struct jvm_call_site {
    uintptr_t method;
    uint32_t bci;
};

struct jvm_frame_info {
    char *method; /* "java.lang.Thread.run" */
    char *file;   /* "" if unknown */
    int32_t line; /* 0 if unknown */
    struct jvm_call_site site;
};

/* The calls that one frame stands for: more than one if methods were inlined. */
struct jvm_frame_infos {
    uint32_t count;
    struct jvm_frame_info call[JVM_MAX_INLINED]; /* the innermost comes first */
};

/* Names a frame. May read a library's file. Call jvm_frame_infos_clear afterwards, even if it fails. */
enum jvm_walk_result jvm_describe_frame(const struct jvm_frame *frame, struct jvm_frame_infos *infos);
void jvm_frame_infos_clear(struct jvm_frame_infos *infos);

/* Reads the bytecode around a call that was just described. Takes time in proportion to the method's size. */
struct call_context jvm_call_context(const struct jvm_call_site *site);
