#include "jvmti/cpu.h"
#include "jvmti/native/eh_frame.h"
#include "jvmti/native/library.h"
#include "jvmti/native/native.h"
#include "jvmti/peek.h"

struct library libraries[MAX_LIBRARIES];
_Atomic unsigned library_slots;
_Atomic uint32_t libraries_changes;

struct library *library_at(uintptr_t address)
{
    for (unsigned i = 0, count = library_slots; i < count; i++)
        if (address < libraries[i].end && address >= libraries[i].begin)
            return &libraries[i];
    return NULL;
}

static uintptr_t stack_word(const struct walk *walk, uintptr_t address)
{
    return address >= walk->low && address < walk->high ? peek_word(address) : 0;
}

/* The kernel tells only the sp and pc of a blocked thread, and no callee has saved this function's fp. The
 * frame is at least as large as its prologue made it, so the search starts above the dead words in its
 * variables. */
static uintptr_t recover_fp(const struct walk *walk, uintptr_t sp, const struct unwind_rule *rule)
{
    enum { MAX_SEARCH_BYTES = 1 << 16 };
    uintptr_t first =
        sp + cpu_reserved_bytes(rule->function) + (uintptr_t)(rule->fp_offset - rule->lowest_offset);
    for (uintptr_t fp = first; fp - first < MAX_SEARCH_BYTES && fp < walk->high; fp += sizeof fp) {
        uintptr_t pc = stack_word(walk, words_from(fp, AT_FP_RETURN_PC));
        bool is_code = library_at(pc) || blob_at(pc).kind != BLOB_NONE;
        if (fp % FRAME_ALIGNMENT == 0 && is_code && cpu_follows_call(pc))
            return fp;
    }
    return 0;
}

/* False if the caller cannot be found. */
static bool step(const struct walk *walk, struct cursor *at, const struct unwind_rule *rule)
{
    if (rule->base == BASE_FROM_FP && !at->fp)
        at->fp = recover_fp(walk, at->sp, rule);
    uintptr_t sp = (rule->base == BASE_FROM_FP ? at->fp : at->sp) + (uintptr_t)rule->base_offset;
    if (rule->base == BASE_UNKNOWN || sp <= at->sp || sp > walk->high)
        return false;
    at->sp = sp;
    at->pc = stack_word(walk, sp + (uintptr_t)rule->return_offset);
    if (rule->fp_offset)
        at->fp = stack_word(walk, sp + (uintptr_t)rule->fp_offset);
    return true;
}

/* False if the stack is full. */
static bool add(struct walk *walk, struct jvm_frame frame)
{
    return !walk->stack->native || walk_add(walk, frame);
}

bool native_walk(struct walk *walk, struct cursor *at, bool at_call)
{
    for (; blob_at(at->pc).kind == BLOB_NONE; at_call = true) {
        uintptr_t pc = at->pc - at_call; /* a call can be a function's last instruction */
        const struct library *library = library_at(pc);
        struct unwind_rule rule = {.function = pc, .base = BASE_UNKNOWN};
        if (library) {
            eh_frame_rule(library->frame_index, pc, &rule);
            if (!add(walk, (struct jvm_frame){rule.function, library->serial, 0, FRAME_NATIVE}))
                return false;
        }
        if (rule.base != BASE_UNKNOWN && rule.return_offset == 0)
            return false;
        /* Hand-written code and the PLT have no rule that we follow, and mostly no frame either. */
        if (rule.base == BASE_UNKNOWN && !at_call && cpu_follows_call(stack_word(walk, at->sp))) {
            *at = (struct cursor){.pc = stack_word(walk, at->sp), .sp = words_from(at->sp, 1), .fp = at->fp};
        } else if (!step(walk, at, &rule)) {
            add(walk, (struct jvm_frame){.position = NATIVE_GAP, .kind = FRAME_GAP});
            return false;
        }
    }
    return true;
}
