#include "tests/unit/agent/fakes/fake_requests.h"

#include <stdlib.h>
#include <xxhash.h>

#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/agent/fakes/fake_process.h"

struct fake_request fake_requests[FAKE_REQUEST_THREADS];
int64_t fake_next_serial;
int64_t fake_visited_serial;
_Atomic uint64_t fake_request_reads;
_Atomic uint64_t fake_label_reads;

static const struct fake_request *last_read;

struct jvm_requests {
    int unused;
};

struct jvm_virtual_ref {
    int64_t serial;
};

struct jvm_requests *jvm_requests_new(const struct jvm_request_options *options)
{
    (void)options;
    return malloc(sizeof(struct jvm_requests));
}

void jvm_requests_poll(struct jvm_requests *requests)
{
    (void)requests;
    sleep_ns(fake_poll_ns);
}

void jvm_requests_free(struct jvm_requests *requests)
{
    free(requests);
}

const char *jvm_requests_unreadable(const struct jvm_requests *requests)
{
    (void)requests;
    return NULL;
}

static const struct fake_request *request_of(uint64_t id)
{
    static const struct fake_request none;
    return id < FAKE_REQUEST_THREADS ? &fake_requests[id] : &none;
}

static uint64_t id_of(const struct jvm_thread *thread)
{
    return thread->virtual.serial ? (uint64_t)thread->virtual.serial : thread->id;
}

struct jvm_request jvm_request_of(struct jvm_requests *requests, const struct jvm_thread *thread,
                                  struct jvm_request_cache **cache)
{
    (void)requests;
    (void)cache;
    fake_begin_read();
    fake_request_reads++;
    if (request_of(id_of(thread))->moves_on_read)
        fake_move((int)thread->id, request_of(id_of(thread))->moves_on_read);
    last_read = request_of(id_of(thread));
    return last_read->is_unreadable ? (struct jvm_request){.kind = JVM_REQUEST_UNREADABLE}
                                    : last_read->request;
}

enum { OF_SERIAL, OF_LABELS }; /* a witness's mask */

static struct jvm_witness witness_of(const struct fake_request *fake, uint64_t mask)
{
    uint64_t serial = fake->request.kind == JVM_REQUEST_BETWEEN ? 0 : fake->request.serial;
    return (struct jvm_witness){.address = (uintptr_t)fake,
                                .mask = mask,
                                .value = mask == OF_SERIAL ? serial
                                                           : XXH3_64bits(&fake->labels, sizeof fake->labels)};
}

static bool has_serial(const struct jvm_request *request)
{
    return request->kind == JVM_REQUEST_HTTP || request->kind == JVM_REQUEST_TASK;
}

void jvm_request_witnesses_of(const struct jvm_request *request, const struct jvm_request_cache *cache,
                              struct jvm_request_witnesses *witnesses)
{
    (void)cache;
    witnesses->count = has_serial(request);
    witnesses->trace_index = witnesses->count;
    witnesses->fields[0] = witness_of(last_read, OF_SERIAL);
}

bool jvm_witness_holds(const struct jvm_witness *witness)
{
    const struct fake_request *fake = (const struct fake_request *)witness->address;
    return !fake->ends_after_reading && witness_of(fake, witness->mask).value == witness->value;
}

bool jvm_request_witnesses_hold(const struct jvm_request_witnesses *witnesses)
{
    fake_begin_read();
    for (uint32_t i = 0; i < witnesses->count; i++)
        if (!jvm_witness_holds(&witnesses->fields[i]))
            return false;
    return true;
}

enum jvm_lookup_result jvm_request_labels(struct jvm_requests *requests, const struct jvm_thread *thread,
                                          const struct jvm_request *request, struct jvm_request_cache **cache,
                                          struct jvm_request_labels *labels,
                                          struct jvm_request_witnesses *witnesses)
{
    (void)requests;
    (void)cache;
    fake_begin_read();
    fake_label_reads++;
    const struct fake_request *fake = request_of(id_of(thread));
    *labels = fake->labels;
    if (request->kind != JVM_REQUEST_HTTP)
        witnesses->fields[witnesses->count++] = witness_of(fake, OF_LABELS);
    if (fake->hides_labels || (has_serial(request) && witness_of(fake, OF_SERIAL).value != request->serial))
        return JVM_GC_ACTIVE;
    return *labels->endpoint || *labels->trace_id || *labels->mdc_values[0] ? JVM_FOUND : JVM_NONE;
}

struct jvm_virtual_ref *jvm_virtual_hold(void)
{
    struct jvm_virtual_ref *ref = malloc(sizeof *ref);
    if (ref)
        ref->serial = fake_visited_serial;
    return ref;
}

void jvm_virtual_release(struct jvm_virtual_ref *ref)
{
    free(ref);
}

enum jvm_lookup_result jvm_virtual_check(struct jvm_virtual_ref *ref, struct jvm_thread *thread)
{
    (void)thread;
    return !ref || request_of((uint64_t)ref->serial)->has_ended ? JVM_NONE : JVM_FOUND;
}

int64_t jvm_virtual_next_serial(void)
{
    return fake_next_serial;
}
