#include "agent/platform/request_reading.h"

#include <string.h>

#include "base/minmax.h"

/* For a thread that has not moved. Its labels seldom change, unless they are all that
 * tells its requests apart. */
static bool labels_are_due(const struct sample_context *context, const struct sampled_thread *sampled)
{
    const struct open_request *request = sampled->request;
    if (request && open_request_may_leave_trace(request))
        return true;
    if (is_in_unread_step(sampled))
        return true;
    const uint64_t cold_period = 8; /* a cold thread is checked at random ticks, so this picks 1 check in 8 */
    if (sampled->is_cold)
        return context->tick % cold_period == 0;
    return is_zero_or_power_of_two(context->tick - sampled->unchanged_since);
}

/* The JVM counts a request as seen once it has been read. But a reading is dropped if the thread has moved
 * meanwhile, and there may be no other. */
static void count_unseen(struct unseen_requests *unseen, const struct jvm_request *request)
{
    unseen->count += (uint32_t)request->unseen;
    if (request->serial == unseen->read_serial)
        return;
    unseen->count += unseen->was_only_read;
    unseen->read_serial = request->serial;
    unseen->was_only_read = true;
}

/* Whether the thread is still in the stack, and after that still has what was read. */
static bool still_holds(const struct request_reading *reading, const struct sampled_thread *sampled,
                        const struct jvm_fingerprint *fingerprint)
{
    return !fingerprint || (jvm_fingerprint_unchanged(&sampled->thread, fingerprint) &&
                            jvm_request_witnesses_hold(&reading->witnesses));
}

/* A reading that tells something new counts only if it still holds. Or else a sampler that is preempted just
 * here would give the stack another request's labels, and then all ticks that it has missed. */
static void check_reading(struct sample_context *context, struct sampled_thread *sampled, bool has_moved,
                          const struct jvm_fingerprint *fingerprint)
{
    struct request_reading *reading = &context->reading;
    const struct open_request *request = sampled->request;
    bool is_confirmed = request && open_request_is_confirmed_by(context->requests, request, reading);
    if (is_confirmed && (reading->has_labels || open_request_is_known_by_serial(request)))
        return;
    if (is_confirmed || (!reading_has_identity(reading) && !reading->has_labels)) {
        bool could_have_labels = reading->witnesses.count > 0;
        if (could_have_labels && (has_moved || is_in_unread_step(sampled)))
            reading->may_have_missed_labels |= !still_holds(reading, sampled, fingerprint);
        return;
    }
    /* An earlier request's stack must not be reused under this one's labels. */
    memset(sampled->last_stacks, 0, sizeof sampled->last_stacks);
    if (!still_holds(reading, sampled, fingerprint))
        reading->request.kind = JVM_REQUEST_UNREADABLE;
}

void read_request_with_stack(struct sample_context *context, struct sampled_thread *sampled, bool has_moved,
                             const struct jvm_fingerprint *fingerprint)
{
    if (!has_requests(context, sampled) || (!has_moved && thread_snapshot_is_idle(sampled->snapshot)))
        return;
    const struct open_request *request = sampled->request;
    bool are_labels_due = has_moved || labels_are_due(context, sampled);
    bool has_identity =
        request ? request->kind != JVM_REQUEST_UNKNOWN : sampled->before_request == AFTER_REQUEST;
    if (!are_labels_due && !has_identity)
        return;
    struct request_reading *reading = &context->reading;
    request_read(context->requests, &sampled->thread, &sampled->request_cache, reading);
    if (are_labels_due || !request || !open_request_has_identity(request, reading))
        request_read_labels(context->requests, &sampled->thread, &sampled->request_cache, reading);
    if (reading_has_identity(reading) && reading->request.unseen >= 0)
        count_unseen(&sampled->unseen, &reading->request);
    context->has_reading = true;
    check_reading(context, sampled, has_moved, fingerprint);
}
