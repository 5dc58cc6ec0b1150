/* The JVM, in our own types: its life, its threads and their stacks. The agent links jvmti/ behind this
 * header, and the sampler's tests link a fake. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

/* ---- Life. These and the next section's functions call into the JVM, so they can stall for a whole GC
 * pause. One thread at a time may call them, and it must be attached to the JVM. */

struct jvm_callbacks {
    void (*started)(void); /* at launch only: Java code can run */
    void (*exiting)(void); /* once */
};

/* Whether a thread is ending the process from inside the JVM, as with -XX:+ExitOnOutOfMemoryError. It never
 * reaches a safepoint, so a call into the JVM that waits for one never returns. Any thread may ask. */
bool jvm_is_halting(void);

/* Call from Agent_OnLoad or Agent_OnAttach. Only the first success has an effect. */
bool jvm_connect(void *java_vm, const struct jvm_callbacks *life, struct error *err);

/* Learns this JVM's layout and installs the hooks, for good. Call before all that follows, once Java code
 * can run, and again at each start of a recording: what has failed before is then tried again. */
bool jvm_init(struct error *err);

/* What a recording can do without. jvm_init and jvm_poll keep trying to set up those that are missing. */
enum jvm_feature { JVM_LOCK_OWNERS, JVM_VIRTUAL_THREADS, JVM_RENAME_HOOK, JVM_EXIT_HOOK, JVM_FEATURE_COUNT };

/* Bit N is set while feature N is missing, and is never set again. Any thread may ask. */
unsigned jvm_missing_features(void);

/* Why the latest attempt that failed did so. Does not call into the JVM. */
const char *jvm_why_missing(enum jvm_feature feature);

/* "OpenJDK 64-Bit Server VM 17.0.15+6". Any thread may ask. */
const char *jvm_version(void);

/* Whether code was compiled before the JVM was asked to say where inlined methods lie between safepoints. Any
 * thread may ask. */
bool jvm_inlining_is_approximate(void);

/* Attaches the calling thread as a daemon that no listener hears of. Needs no turn. For 32 threads at most.
 */
bool jvm_attach_agent_thread(struct error *err);
void jvm_detach_agent_thread(void);

/* ---- Threads */

struct jvm_virtual {
    int64_t serial;   /* Thread.threadId(); 0 for none */
    uintptr_t object; /* good for a moment only, since objects move */
    uint32_t gc_count;
};

struct jvm_thread {
    uintptr_t id; /* unique among live threads; reused afterwards */
    pid_t tid;
    struct jvm_virtual virtual; /* if there is one, id and tid are its carrier's, or 0 while it has none */
    bool carried;               /* a virtual thread, at the latest jvm_walk_remote; or is one, and mounted */
    /* What jvm_walk_remote last saw of a thread that ran native code: */
    uint64_t sleeps;
    uint64_t blocked_signals; /* bit 0 is signal 1 */
    int64_t cpu_ns;
    uint16_t leaf; /* a hash of its native method */
    bool ran;
};

static inline bool jvm_is_java_thread(uintptr_t id)
{
    return id % 2 == 0;
}

static inline bool jvm_same_thread(const struct jvm_thread *a, const struct jvm_thread *b)
{
    return a->virtual.serial == b->virtual.serial && a->id == b->id && a->tid == b->tid;
}

/* Called one at a time, on application threads: they must be quick, and must not call the JVM. */
struct jvm_listener {
    /* A thread exists under this name, in strict UTF-8. The name may be the one that it had. */
    void (*named)(const struct jvm_thread *thread, const char *name);
    void (*ended)(const struct jvm_thread *thread);
};

/* Reports every platform thread before it returns, and from then on each start, rename and end. With native,
 * it checks that native frames can be had, and jvm_poll also reports the threads that are not Java's. Calling
 * it again replaces the listener and reports all threads anew. Call jvm_unsubscribe whatever the outcome. */
bool jvm_subscribe(const struct jvm_listener *listener, bool native, struct error *err);

/* After either returns, the listener is not called again. jvm_stop_listening does not call into the JVM, and
 * leaves the freeing to jvm_unsubscribe. */
void jvm_stop_listening(void);
void jvm_unsubscribe(void);

/* Prints the name of each thread, virtual ones too, in strict UTF-8 and ended by a NUL. Needs no
 * jvm_connect and no turn, and leaves nothing behind that slows the JVM. */
bool jvm_print_thread_names(void *java_vm, FILE *out, struct error *err);

/* Does what no event does: finds renames that the hook missed, and retries the missing features.
 * Returns the time after which it should be called again. */
int64_t jvm_poll(void);

/* ---- Stacks. Nothing below calls into the JVM, waits, or writes to its memory, and all of it is harmless
 * on a thread that has ended. */

enum jvm_walk_result {
    JVM_STACK,        /* the frames are good */
    JVM_NO_FRAMES,    /* the thread is in no Java method */
    JVM_UNSTARTED,    /* a virtual thread that has yet to run */
    JVM_SWITCHING,    /* a virtual thread is being mounted or unmounted, or has been since the tick */
    JVM_UNWALKABLE,   /* the frames make no sense */
    JVM_DEOPTIMIZING, /* the JVM is rebuilding the frames */
    JVM_IN_GC,        /* the collector is in the way of a virtual thread's frames */
    JVM_UNLOADED,     /* a method was gone before it was named */
    JVM_ENDED,
    JVM_NO_MEMORY,
    JVM_RUNNING,  /* only the thread itself can walk its stack now: signal it */
    JVM_MOVED,    /* the stack changed during the walk */
    JVM_CARRYING, /* a virtual thread, whose time this is */
};

/* One frame of the machine stack. Opaque, except that equal frames stand for equal calls. */
struct jvm_frame {
    uintptr_t code;
    uint64_t generation; /* tells apart what lived at that address at different times */
    uint32_t position;
    uint32_t kind;
};

/* What a thread is doing, as far as that can be told without its frames' names. */
enum jvm_activity {
    JVM_RUNNABLE,       /* it runs, or waits for a CPU */
    JVM_IN_NATIVE,      /* blocked in native code */
    JVM_VM_BLOCKED,     /* blocked in the JVM: in a park, wait or sleep, or else at a safepoint or the like */
    JVM_MONITOR_ENTER,  /* a monitor that another thread holds */
    JVM_NO_JAVA_FRAMES, /* blocked, with no Java frames */
    JVM_READY,          /* a virtual thread that waits for a carrier */
    JVM_SLEEPING,       /* only the fallback tells these two from JVM_VM_BLOCKED */
    JVM_WAITING,
};

struct jvm_stack {
    struct jvm_frame *frames; /* the caller's buffer; the leaf comes first */
    uint32_t capacity;
    bool native;   /* the caller wants native frames too */
    bool carriers; /* and a carrier's stack, never JVM_CARRYING, even after jvm_virtual_begin */
    /* A walk sets the rest: */
    uint32_t count;
    uint32_t prefix_count; /* so many frames on the root's side are the proof's base */
    bool on_prefix;        /* the frames stand on the earlier proof's base, which they do not repeat */
    bool truncated;        /* there are more frames on the root's side */
    bool running;          /* a signal found the thread where jvm_walk_remote would answer JVM_RUNNING */
    bool in_java;          /* a signal found that the JVM counts the thread as running Java code */
    bool in_continuation;
    enum jvm_activity activity;
};

/* Where a thread left Java code. A change shows that it moved; no change proves nothing. */
struct jvm_frame_anchor {
    uintptr_t sp;
    uintptr_t pc;
    uintptr_t fp;
};

/* The part of a deep stack that is well below its leaf. While a thread moves about on top of it, its words
 * are compared but its frames are not walked again. Opaque. */
struct jvm_stack_prefix {
    uintptr_t sp; /* 0 if there is none */
    uintptr_t pc;
    uintptr_t fp_slot;
    uint64_t hash;
    uint32_t first_word;
    uint32_t distance; /* from the leaf, in frames, when it was chosen */
};

/* Every stack word that a walk read. While they and the hint are the same, another walk would take the
 * same steps to the same frames. */
struct jvm_fingerprint {
    int32_t *words; /* the caller's buffer; positions relative to origin */
    uint32_t count;
    uintptr_t origin;
    uint64_t hash;
    struct jvm_frame_anchor anchor;
    int64_t cpu_ns; /* with native frames, which have no words here: the thread's CPU time; else 0 */
    struct jvm_stack_prefix prefix;
};

enum { JVM_FINGERPRINT_WORDS_PER_FRAME = 12 }; /* enough for a Java frame and the stubs around it */

/* Whether a thread has ended that the listener has yet to hear of. */
bool jvm_has_ended(const struct jvm_thread *thread);

/* False in the fallback, where stacks come from jvm_snapshots and no thread may be walked or signalled. */
bool jvm_can_walk_stacks(void);

/* Walks a thread that is blocked or in native code. proof->words must hold JVM_FINGERPRINT_WORDS_PER_FRAME
 * for each frame of stack->capacity. The proof is good after JVM_STACK and JVM_NO_FRAMES. earlier is the
 * thread's latest good proof of this code epoch, or NULL. A virtual thread gets neither a proof nor native
 * frames. */
enum jvm_walk_result jvm_walk_remote(struct jvm_thread *thread, const struct jvm_fingerprint *earlier,
                                     struct jvm_stack *stack, struct jvm_fingerprint *fingerprint);

/* Walks the calling thread from a signal handler's context, if it is still that thread. Signal-safe. Like
 * all that reads the JVM's memory, it must not be called while SIGSEGV or SIGBUS is blocked. */
enum jvm_walk_result jvm_walk_in_handler(const struct jvm_thread *thread, void *ucontext,
                                         struct jvm_stack *stack);

/* If the signal made a system call fail with EINTR, has that call made again when the handler returns, unless
 * another signal is pending. Call it last, from a handler that blocks all signals but SIGSEGV and SIGBUS.
 * True if the call is restarted. */
bool jvm_restart_system_call(void *ucontext);

/* Whether the kernel says that a thread is on a CPU or waits for one. Takes about 10 us. */
bool jvm_is_runnable(const struct jvm_thread *thread);

/* Of a thread that has not moved since jvm_walk_remote, without native frames. May ask the kernel. */
enum jvm_activity jvm_activity(struct jvm_thread *thread);

/* The kernel's totals for a thread. */
struct jvm_cpu_times {
    int64_t ran_ns;
    int64_t queued_ns; /* ready to run, but without a CPU */
};

/* Takes about 10 us. False if the kernel does not say. */
bool jvm_cpu_times(pid_t tid, struct jvm_cpu_times *times);

bool jvm_runs_java(uintptr_t id); /* by its hint */
void jvm_anchor_prefetch(uintptr_t id);
bool jvm_anchor_unchanged(uintptr_t id, const struct jvm_frame_anchor *anchor);
void jvm_fingerprint_prefetch(const struct jvm_fingerprint *fingerprint);
bool jvm_fingerprint_unchanged(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint);

/* Reads of the JVM's memory may fault, and rely on our handlers for SIGSEGV and SIGBUS. False if a library
 * has replaced one. Each read is then a system call, until a later check finds ours back. Call before each
 * round of reads; any thread may. */
bool jvm_check_fault_handlers(void);

/* Notices the libraries that were loaded or unloaded, which walks pass through; frees what is known of them.
 */
void jvm_find_libraries(bool for_native_frames);
void jvm_forget_libraries(void);

/* Changes with each collection, each library found and jvm_virtual_begin, after which the addresses that a
 * proof saw may mean something else. */
uint32_t jvm_code_epoch(void);

enum { JVM_MAX_INLINED = 256 }; /* the compilers stop at about 100 */

struct jvm_frame_info {
    char *method; /* "java.lang.Thread.run" */
    char *file;   /* "" if unknown */
    int32_t line; /* 0 if unknown */
};

struct jvm_frame_infos {
    uint32_t count;
    struct jvm_frame_info call[JVM_MAX_INLINED]; /* the innermost comes first */
};

/* Names the calls that a frame stands for: more than one if methods were inlined. Whatever the outcome,
 * clear calls afterwards. May read a library's file. Not signal-safe. */
enum jvm_walk_result jvm_describe_frame(const struct jvm_frame *frame, struct jvm_frame_infos *calls);
void jvm_frame_infos_clear(struct jvm_frame_infos *calls);

/* ---- The fallback. A thread of the agent takes snapshots of stacks with JVMTI, within a budget. These
 * functions only exchange them with that thread, and never call into the JVM. */

/* Why jvm_can_walk_stacks is false, as in "the JVM does not export nmethod::_method". */
const char *jvm_fallback_cause(void);

/* The snapshots of one thread. It gets one at the next round, and then at each round if it has run. */
struct jvm_snapshots;

/* NULL if memory is short. */
struct jvm_snapshots *jvm_snapshots_open(const struct jvm_thread *of, uint32_t max_frames);
void jvm_snapshots_close(struct jvm_snapshots *snapshots); /* accepts NULL */

/* Asks for a round over all threads, as soon as the budget allows. */
void jvm_snapshots_request(void);

/* Gives each snapshot once, and only if it was taken by until_ns; JVM_RUNNING if there is none. stack must
 * hold max_frames. Name the frames at once. */
enum jvm_walk_result jvm_snapshots_take(struct jvm_snapshots *snapshots, int64_t until_ns,
                                        struct jvm_stack *stack, int64_t *time_ns);

/* That of the snapshot that was given last, or JVM_VM_BLOCKED while the collector keeps the thread from
 * running. */
enum jvm_activity jvm_snapshots_activity(const struct jvm_snapshots *snapshots);

struct jvm_snapshot_totals {
    uint64_t rounds;
    int64_t cpu_ns;
};

/* Since the agent was loaded. */
struct jvm_snapshot_totals jvm_snapshot_totals(void);

/* ---- Locks. As harmless as the section on stacks. */

/* A monitor, or a synchronizer of java.util.concurrent. Good for about a pass, since objects move. */
struct jvm_lock {
    uintptr_t address; /* equal for all who wait for it */
    uint32_t gc_count;
    bool is_monitor;
};

enum jvm_lookup_result {
    JVM_FOUND,
    JVM_NONE,
    JVM_GC_ACTIVE,  /* for now: the collector is moving objects */
    JVM_OWNER_DEAD, /* a lock whose owner has ended without giving it up */
};

/* False while this JVM's locks cannot be read. Until then the rest must not be called. */
bool jvm_can_read_locks(void);

/* The monitor that a thread is entering, or else the synchronizer on which it is parked. */
enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, bool is_monitor,
                                        struct jvm_lock *lock);

/* May search all platform threads. */
enum jvm_lookup_result jvm_lock_owner(const struct jvm_lock *lock, struct jvm_thread *owner);

/* Signal-safe. */
bool jvm_lock_is_held_by(const struct jvm_lock *lock, const struct jvm_thread *thread);

/* "com.example.Inventory", or "com.example.Inventory.class" for a class's own monitor. The caller frees it.
 * NULL if it cannot be read now. */
char *jvm_lock_type(const struct jvm_lock *lock);

/* ---- Virtual threads. No event tells of them: they are drawn from the sets in which the JDK keeps them, and
 * their frames are read from the heap. */

#define JVM_UNNAMED "virtual"

/* Whether the application has begun to use them. Any thread may ask. */
bool jvm_virtual_in_use(void);

/* A virtual thread's name, or JVM_UNNAMED, in strict UTF-8 and for the caller to free. NULL if it cannot be
 * read now. Any thread may ask. */
char *jvm_virtual_name(const struct jvm_thread *thread);

/* The rest call into the JVM. One thread at a time may call them; it must be attached, and needs no turn. */

/* Call once they are in use. Until jvm_virtual_end, their time is not their carriers', and they can be the
 * owners of locks. */
bool jvm_virtual_begin(struct error *err);
void jvm_virtual_end(void);

/* False if the JDK does not keep them all, and so some are seen only while they have a carrier. */
bool jvm_virtual_all_tracked(void);

struct jvm_visitor {
    void *context;
    /* weight is the inverse of the chance that the thread had to be drawn; mounted tells that it was found on
     * its carrier, with no draw. */
    void (*visit)(void *context, struct jvm_thread *thread, double weight, bool mounted);
};

/* Visits the mounted ones, and each of the others with about that chance. */
void jvm_virtual_select(const struct jvm_visitor *visitor, double chance, uint64_t random);

/* These two are for the thread that is being visited. The first waits for the collector and finds the thread
 * anew; false if it has ended, or another part of the draw now answers for it. */
bool jvm_virtual_find_again(struct jvm_thread *thread);

/* Does for jvm_lock_owner what that cannot: searches the virtual threads for the owner of the monitor that
 * the thread is entering. Takes 2% of the time at most. */
void jvm_virtual_seek_owner(const struct jvm_thread *thread);
