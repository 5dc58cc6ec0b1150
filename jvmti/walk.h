/* Steps from a known Java frame to the root of its stack. Signal-safe. */
#pragma once

#include "jvmti/blob.h"
#include "jvmti/jvm.h"

/* The kinds of struct jvm_frame, with what its code and position are. */
enum frame_kind {
    FRAME_INTERPRETED, /* a Method and a bytecode index */
    FRAME_AT_CALL,     /* a compiled method and a return address, which its debug data must list */
    FRAME_NEAR,        /* a compiled method and the last byte of any instruction, or a byte inside it */
    FRAME_BARE,        /* a compiled method or a wrapper, with no position */
    FRAME_BY_ID,       /* from AsyncGetCallTrace: a jmethodID and a bytecode index */
};

struct walk {
    uintptr_t low, high; /* the part of the stack that may be read */
    struct jvm_stack *stack;
    struct jvm_proof *proof; /* NULL if the thread walks itself */
};

/* A frame that has yet to be read. */
struct cursor {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t fp_slot; /* if not 0, fp is there; compiled code uses the register for anything */
    uintptr_t bcp;     /* of an interpreted frame, if it may be newer than the one in the frame */
    bool in_leaf_call; /* pc returns from a helper that cannot stop the thread, and so has no debug data */
    bool from_anchor;
};

static inline uintptr_t words_from(uintptr_t address, int words)
{
    return address + (uintptr_t)(words * (intptr_t)sizeof address);
}

/* A word of the stack, noted in the proof. 0 if address is outside the stack. */
uintptr_t walk_word(struct walk *walk, uintptr_t address);

/* The frame from which a thread left Java code. */
struct cursor walk_anchor(struct walk *walk, const struct jvm_hint *anchor);

/* The caller of a frame that ends at sp. */
struct cursor walk_caller(struct walk *walk, uintptr_t sp);

/* Adds a compiled frame. The stack must have room. */
void walk_add_compiled(struct walk *walk, const struct blob *blob, enum frame_kind kind, uintptr_t pc);

/* Adds the frames from cursor on. True only if they lead to the thread's first frame or fill the stack;
 * otherwise it adds none. */
bool walk_to_root(struct walk *walk, struct cursor cursor);
