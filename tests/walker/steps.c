/* Has a thread walk its own stack at every instruction. Random signals seldom hit
 * the one instruction at which a frame is half built. */
#include "base/hash.h"
#include "tests/walker/probe.h"
#include "tests/walker/stepping.h"

enum { MAX_STACKS = 4096, MAX_FRAMES = 96, SEEN_SLOTS = 1 << 16 };

static struct jvm_thread stepper;
static volatile sig_atomic_t steps_left;
static uint32_t last_depth;       /* 0 if unknown */
static uint64_t seen[SEEN_SLOTS]; /* a stack that loses its slot is merely checked again */

/* The new stacks of this run. They are named afterwards, because a handler cannot do that. */
static struct jvm_stack stacks[MAX_STACKS];
static struct jvm_frame frames[MAX_STACKS][MAX_FRAMES];
static bool lost_frames[MAX_STACKS]; /* two frames or more were gone since the instruction before */
static volatile sig_atomic_t stack_count;

static bool is_new(const struct jvm_stack *stack)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < stack->count; i++) {
        const struct jvm_frame *frame = &stack->frames[i];
        hash = hash_word(hash_word(hash_word(hash, frame->code), frame->generation), frame->position);
    }
    bool was_seen = seen[hash % SEEN_SLOTS] == hash;
    seen[hash % SEEN_SLOTS] = hash;
    return !was_seen;
}

static void on_step(int number, siginfo_t *info, void *ucontext)
{
    (void)number, (void)info;
    if (steps_left == 0 || stack_count == MAX_STACKS) {
        stepping_continue(ucontext, false);
        return;
    }
    steps_left--;
    struct jvm_stack *stack = &stacks[stack_count];
    *stack = (struct jvm_stack){.frames = frames[stack_count], .capacity = MAX_FRAMES};
    bool whole = jvm_walk_in_handler(&stepper, ucontext, stack) == JVM_STACK && !stack->truncated;
    lost_frames[stack_count] = stepping_was_exact() && whole && last_depth > stack->count + 1;
    last_depth = whole ? stack->count : 0;
    if (whole && (is_new(stack) || lost_frames[stack_count]))
        stack_count++;
    stepping_continue(ucontext, true);
}

JNIEXPORT void JNICALL Java_walker_Probe_beginSteps(JNIEnv *jni, jclass type, jthread self, jint max_steps)
{
    (void)type;
    stepper = probe_identify(jni, self);
    jvm_list_libraries(false);
    jvm_update_libraries();
    stack_count = 0;
    last_depth = 0;
    steps_left = max_steps;
    stepping_begin(on_step);
}

JNIEXPORT jint JNICALL Java_walker_Probe_endSteps(JNIEnv *jni, jclass type)
{
    (void)jni, (void)type;
    steps_left = 0;
    return stack_count;
}

JNIEXPORT jstring JNICALL Java_walker_Probe_stepped(JNIEnv *jni, jclass type, jint index)
{
    (void)type;
    return probe_describe(jni, JVM_STACK, &stacks[index]);
}

JNIEXPORT jboolean JNICALL Java_walker_Probe_lostFrames(JNIEnv *jni, jclass type, jint index)
{
    (void)jni, (void)type;
    return lost_frames[index];
}
