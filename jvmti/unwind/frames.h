/* The state of one stack walk, and the steps that all walkers share: reading a stack word and adding a frame.
 * Signal-safe. */
#pragma once

#include "base/hash.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/code_blob.h"
#include "jvmti/jvm.h"

/* The kinds of struct jvm_frame. Each comment says what the frame's code and position are. */
enum frame_kind {
    FRAME_INTERPRETED, /* a Method and a bytecode index */
    FRAME_AT_CALL,     /* an nmethod and a return address, which its debug data must list */
    FRAME_APPROX_PC,   /* an nmethod and the last byte of any instruction, or a byte inside it */
    FRAME_NO_PC,       /* an nmethod or a native wrapper, with no position */
    FRAME_NATIVE,      /* a function in a library, with no position */
    FRAME_GAP,         /* stands for frames that are out of reach; the position is an enum gap_kind */
    FRAME_FROM_JVMTI,  /* in the fallback: a jmethodID and a bci, or a hash of names and a line */
};

enum gap_kind { NATIVE_GAP, VIRTUAL_THREAD_GAP };

/* Where a Java frame keeps its local variables. */
struct frame_place {
    uintptr_t base;    /* an interpreted frame's fp, or a compiled frame's own sp; 0 if not known */
    uintptr_t fp_slot; /* where a compiled frame's callee has saved the fp register */
};

enum { MAX_PLACES = 16 };

struct walk {
    uintptr_t low, high; /* the part of the stack that may be read */
    uintptr_t java_sp;   /* where the native frames on top end; 0 if the thread has no Java frames */
    struct jvm_stack *stack;
    struct jvm_fingerprint *fingerprint;   /* NULL if the thread walks itself */
    const struct jvm_fingerprint *earlier; /* of an earlier walk whose prefix may be reused, or NULL */
    uint32_t prefix_distance;              /* the frames between the leaf and a new prefix; 0 for no prefix */
    uintptr_t virtual_thread;              /* the VirtualThread object whose frames these are, or 0 */
    struct frame_place *places;            /* for the frames nearest the leaf */
    uint32_t place_count;                  /* how many fit there; may be 0 */
};

/* Clears what a walk sets, and keeps what the caller has set. */
static inline void stack_reset(struct jvm_stack *stack)
{
    *stack = (struct jvm_stack){.frames = stack->frames,
                                .capacity = stack->capacity,
                                .native = stack->native,
                                .carriers = stack->carriers,
                                .monitor = stack->monitor};
}

/* Begins a walk at sp. The bounds are generous, because native code may run on a stack of its own, whose end
 * is not known. */
static inline struct walk walk_from(uintptr_t sp, struct jvm_stack *stack)
{
    const uintptr_t max_stack_bytes = (uintptr_t)1 << 30;
    return (struct walk){.low = sp - RED_ZONE_BYTES, .high = sp + max_stack_bytes, .stack = stack};
}

static inline uintptr_t words_from(uintptr_t address, int words)
{
    return address + (uintptr_t)(words * (intptr_t)sizeof address);
}

/* A fingerprint's hash is the sum of its words' hashes, so that a later walk can reuse the prefix's share. */
static inline uint64_t word_hash(int32_t position, uintptr_t word)
{
    return hash_word((uint64_t)position << 32, word);
}

/* Reads a stack word and adds it to the fingerprint. Gives 0 if address is outside the stack, or if the
 * fingerprint is full. */
static inline uintptr_t walk_word(struct walk *walk, uintptr_t address)
{
    if (address < walk->low || address >= walk->high || address % sizeof address != 0)
        return 0;
    uintptr_t word = safe_read_word(address);
    struct jvm_fingerprint *fingerprint = walk->fingerprint;
    if (fingerprint) {
        if (fingerprint->count == walk->stack->capacity * JVM_FINGERPRINT_WORDS_PER_FRAME)
            return 0;
        int32_t position = (int32_t)((intptr_t)(address - fingerprint->origin) / (intptr_t)sizeof word);
        fingerprint->words[fingerprint->count++] = position;
        fingerprint->hash += word_hash(position, word);
    }
    return word;
}

static inline uintptr_t walk_word_at(struct walk *walk, uintptr_t base, int words)
{
    return walk_word(walk, words_from(base, words));
}

static inline uintptr_t walk_return_address(struct walk *walk, uintptr_t base, int words)
{
    return plain_return_address(walk_word_at(walk, base, words));
}

/* Notes the place of the frame that is added next. */
static inline void walk_note_place(struct walk *walk, struct frame_place place)
{
    if (walk->stack->count < walk->place_count)
        walk->places[walk->stack->count] = place;
}

/* False if the stack is full, which marks it as truncated. */
static inline bool walk_add(struct walk *walk, struct jvm_frame frame)
{
    struct jvm_stack *stack = walk->stack;
    stack->truncated = stack->count == stack->capacity;
    if (!stack->truncated)
        stack->frames[stack->count++] = frame;
    return !stack->truncated;
}

static inline struct jvm_frame gap_frame(enum gap_kind kind)
{
    return (struct jvm_frame){.position = kind, .kind = FRAME_GAP};
}

void walk_add_compiled(struct walk *walk, const struct blob *blob, enum frame_kind kind, uintptr_t pc);

/* Adds a compiled frame that is in a call and will return to pc. */
void walk_add_called(struct walk *walk, const struct blob *blob, uintptr_t pc, uintptr_t sp);

/* bcp is as in struct unwind_regs. False if there is no interpreted frame at fp. */
bool walk_add_interpreted(struct walk *walk, uintptr_t fp, uintptr_t bcp);

/* Whether the stack words that a walk read still have the same values. */
bool fingerprint_words_unchanged(const struct jvm_fingerprint *fingerprint);
