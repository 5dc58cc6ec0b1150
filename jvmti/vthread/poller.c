#include "jvmti/vthread/poller.h"

#include "base/text.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/unwind/locals.h"
#include "jvmti/unwind/scope.h"

enum { DESCRIPTOR_LOCAL = 1 }; /* the receiver comes first */

/* The instance methods poll, pollDirect and pollIndirect, which all begin (int fdVal, long nanos. */
static bool is_poll(uintptr_t address)
{
    struct method method;
    if (!method_read(address, &method))
        return false;
    char text[32];
    symbol_copy(method.class_name, text, sizeof text);
    if (strcmp(text, "sun/nio/ch/Poller") != 0 || method_is_static(address))
        return false;
    symbol_copy(method_constant(&method, method.name_index), text, sizeof text);
    if (!starts_with(text, "poll"))
        return false;
    symbol_copy(method_signature(&method), text, sizeof text);
    return starts_with(text, "(IJ");
}

/* The innermost poll among the methods that a compiled frame stands for. */
static bool find_poll_scope(const struct jvm_frame *frame, struct scope *scope)
{
    uint32_t offset = scope_find(frame);
    for (int i = 0; offset && i < JVM_MAX_INLINED; i++) {
        *scope = scope_read(frame->code, offset);
        if (is_poll(scope->method))
            return true;
        offset = scope->caller;
    }
    return false;
}

/* Whether the frame is a poll. If so, *address is that of the descriptor, or 0 if that cannot be found. */
static bool find_in_frame(const struct jvm_frame *frame, const struct frame_place *place, uintptr_t *address)
{
    if (frame->kind == FRAME_INTERPRETED && is_poll(frame->code)) {
        *address = interpreted_local(place->base, DESCRIPTOR_LOCAL);
        return true;
    }
    struct scope scope;
    if (frame->kind == FRAME_AT_CALL && find_poll_scope(frame, &scope)) {
        *address = scope_int_local(frame->code, &scope, DESCRIPTOR_LOCAL, place);
        return true;
    }
    return false;
}

void poller_find_descriptor(struct jvm_stack *stack, const struct frame_place places[MAX_PLACES])
{
    /* The hashes of frames that are no poll, since most parked threads have none. */
    enum { OTHER_FRAMES = 512 };
    static _Atomic uint64_t other_frames[OTHER_FRAMES]; /* a lost update does no harm */
    for (uint32_t i = 0; i < stack->count && i < MAX_PLACES; i++) {
        const struct jvm_frame *frame = &stack->frames[i];
        uint64_t hash = hash_word(hash_word(frame->code, frame->generation), frame->position);
        if (!places[i].base || other_frames[hash % OTHER_FRAMES] == hash)
            continue;
        uintptr_t address = 0;
        if (find_in_frame(frame, &places[i], &address)) {
            stack->is_polling = address && safe_read(address, &stack->polled_fd, sizeof stack->polled_fd);
            return;
        }
        other_frames[hash % OTHER_FRAMES] = hash;
    }
}
