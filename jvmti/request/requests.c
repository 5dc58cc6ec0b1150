/* Knows no server or executor yet, so only idle time divides requests. */
#include <stdlib.h>

#include "jvmti/jvm.h"

struct jvm_requests {
    bool uses_path;
};

struct jvm_requests *jvm_requests_new(const struct jvm_request_options *options)
{
    struct jvm_requests *requests = malloc(sizeof *requests);
    if (requests)
        requests->uses_path = options->uses_path;
    return requests;
}

void jvm_requests_poll(struct jvm_requests *requests)
{
    (void)requests;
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

struct jvm_request jvm_request_of(struct jvm_requests *requests, const struct jvm_thread *thread,
                                  struct jvm_request_cache **cache)
{
    (void)requests;
    (void)thread;
    (void)cache;
    return (struct jvm_request){.kind = JVM_REQUEST_UNKNOWN};
}

bool jvm_request_labels(struct jvm_requests *requests, const struct jvm_thread *thread,
                        const struct jvm_request *request, struct jvm_request_cache **cache,
                        struct jvm_request_labels *labels)
{
    (void)requests;
    (void)thread;
    (void)request;
    (void)cache;
    (void)labels;
    return false;
}
