/* Ties each sample of a virtual thread to its request, and begins to follow new requests. The rules of
 * requests.h apply. */
#pragma once

#include "agent/vthread/requests.h"

/* What a sample remembers until it is emitted. */
struct request_tag {
    uint64_t id; /* of the followed request of which the sample is a step, or 0 */
    enum request_boundary boundary;
    enum jvm_endpoint_kind endpoint_kind;
    uint32_t endpoint;
    uint32_t context;
};

#define UNTAGGED ((struct request_tag){.boundary = BOUNDARY_IDLE})

struct vthread_reading {
    /* The request may be a later one than the stack's. It counts only if another walk finds the same stack,
     * and the witnesses hold after that. */
    bool needs_check;
    const struct jvm_request_witnesses *witnesses; /* valid until the next reading */
};

/* Reads the request of a thread that is not idle. walked_ns is when its walk began. */
struct vthread_reading vthread_requests_read(struct vthread_requests *requests,
                                             const struct jvm_thread *thread, int64_t walked_ns);

/* Uses the latest reading, which must be of this thread. weight is as in struct jvm_visitor, and chance is
 * that which an unmounted thread had in this pass. */
struct request_tag vthread_requests_tag(struct vthread_requests *requests, const struct jvm_thread *thread,
                                        uint32_t stack, filter_bits matches, double weight, double chance);

/* Call it after vthread_requests_tag, during the same visit of the thread. Calls into the JVM. */
void vthread_requests_hold_thread(struct vthread_requests *requests);

/* Call it for a thread that was found idle in this stack. */
void vthread_requests_note_idle(struct vthread_requests *requests, const struct jvm_thread *thread,
                                uint32_t stack);

/* Gives a sample whose stack is complete its endpoint and context. With is_final, it also becomes a step. */
void vthread_requests_label(struct vthread_requests *requests, const struct request_tag *tag,
                            struct thread_sample *sample, struct tick_range when, bool is_final);
