/* Steps from a known Java frame to the root of its stack. Signal-safe. */
#pragma once

#include "base/hash.h"
#include "jvmti/hotspot/code_blob.h"
#include "jvmti/jvm.h"

/* The kinds of struct jvm_frame, with what its code and position are. */
enum frame_kind {
    FRAME_INTERPRETED, /* a Method and a bytecode index */
    FRAME_AT_CALL,     /* a compiled method and a return address, which its debug data must list */
    FRAME_APPROX_PC,   /* a compiled method and the last byte of any instruction, or a byte inside it */
    FRAME_NO_PC,       /* a compiled method or a wrapper, with no position */
    FRAME_NATIVE,      /* a function in a library */
    FRAME_GAP,         /* frames that are out of reach; the position is an enum gap_kind */
    FRAME_FROM_JVMTI,  /* in the fallback: a jmethodID and a bytecode index */
};

enum gap_kind { NATIVE_GAP, VIRTUAL_THREAD_GAP };

struct walk {
    uintptr_t low, high; /* the part of the stack that may be read */
    uintptr_t java_sp;   /* where the native frames on top end; 0 if it has no Java frames */
    struct jvm_stack *stack;
    struct jvm_fingerprint *fingerprint;   /* NULL if the thread walks itself */
    const struct jvm_fingerprint *earlier; /* whose base it may stand on, or NULL */
    uint32_t base_distance;                /* at which to put a new base; 0 for none */
    uintptr_t virtual_thread;              /* the object of the one whose frames these are, or 0 */
};

/* A frame that has yet to be read. */
struct unwind_regs {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t fp_slot; /* if not 0, fp is there; compiled code uses the register for anything */
    uintptr_t bcp;     /* of an interpreted frame, if it may be newer than the one in the frame */
    bool from_anchor;
};

static inline uintptr_t words_from(uintptr_t address, int words)
{
    return address + (uintptr_t)(words * (intptr_t)sizeof address);
}

/* A proof's hash is the sum of these, so that a part of it can be taken over. */
static inline uint64_t word_hash(int32_t position, uintptr_t word)
{
    return hash_word((uint64_t)position << 32, word);
}

/* A word of the stack, noted in the proof. 0 if address is outside the stack. */
uintptr_t walk_word(struct walk *walk, uintptr_t address);

/* The frame from which a thread left Java code. */
struct unwind_regs walk_anchor(struct walk *walk, const struct jvm_frame_anchor *anchor);

/* The caller of a frame that ends at sp. */
struct unwind_regs walk_caller(struct walk *walk, uintptr_t sp);

/* False if the stack is full, which marks it as truncated. */
bool walk_add(struct walk *walk, struct jvm_frame frame);
void walk_add_compiled(struct walk *walk, const struct blob *blob, enum frame_kind kind, uintptr_t pc);

/* A compiled frame that is in a call, and returns to pc. */
void walk_add_called(struct walk *walk, const struct blob *blob, uintptr_t pc, uintptr_t sp);

/* bcp as in struct unwind_regs. False if there is no such frame. */
bool walk_add_interpreted(struct walk *walk, uintptr_t fp, uintptr_t bcp);

/* Whether the words that a walk read are still the same. */
bool walk_words_hold(const struct jvm_fingerprint *fingerprint);

/* Adds the frames from cursor on. True only if they lead to the thread's first frame or fill the stack;
 * otherwise it adds none. */
bool walk_to_root(struct walk *walk, struct unwind_regs cursor);
