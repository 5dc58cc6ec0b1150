#include "jvmti/request/dispatch_frames.h"

#include "base/clock.h"
#include "base/text.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/unwind/frame_objects.h"

static const struct {
    const char *class_suffix, *method;
    int local; /* 0 is `this` */
} dispatchers[] = {
    {"/catalina/connector/CoyoteAdapter", "service", 1},
    {"/catalina/connector/CoyoteAdapter", "asyncDispatch", 1},
    {"/jetty/server/HttpChannel", "handle", 0},
    {"/jetty/server/internal/HttpChannelState$HandlerInvoker", "run", 0},
};

static int index_of_request(uintptr_t address, uint32_t bci)
{
    (void)bci;
    struct method method;
    char type[128];
    char name[16];
    if (!method_read(address, &method))
        return -1;
    symbol_copy(method.class_name, type, sizeof type);
    symbol_copy(method_constant(&method, method.name_index), name, sizeof name);
    for (size_t i = 0; i < sizeof dispatchers / sizeof *dispatchers; i++)
        if (strcmp(name, dispatchers[i].method) == 0 && find_suffix(type, dispatchers[i].class_suffix))
            return dispatchers[i].local;
    return -1;
}

/* Jetty 12's HandlerInvoker is an inner class of the channel. */
static void keep_first(void *context, uintptr_t object)
{
    uintptr_t *first = context;
    bool is_invoker =
        !object_field_address(object, "_request", 'L') && object_field_address(object, "this$0", 'L');
    if (!*first)
        *first = is_invoker ? object_follow(object, "this$0") : object;
}

/* On most servers a worker without a request only parses or polls. So until a search has succeeded, we search
 * only now and then. */
uintptr_t dispatch_search_thread(struct dispatch_search *search, const struct jvm_thread *thread,
                                 uint32_t misses)
{
    enum { MISSES_FOR_EACH_SEARCH = 8 };
    int64_t now_ns = monotonic_ns();
    bool is_promising = search->found_ns && now_ns - search->found_ns < 60 * NS_PER_S;
    if (!is_promising && misses != 2 && misses % MISSES_FOR_EACH_SEARCH != 0)
        return 0;
    search->budget.percent = 1;
    search->budget.burst_ns = 20 * NS_PER_MS;
    cpu_budget_refill(&search->budget, now_ns);
    if (cpu_budget_left_ns(&search->budget) < 0)
        return is_promising ? OOP_NEEDS_BARRIER : 0;
    uintptr_t object = 0;
    frame_objects_search(thread, &(struct local_search){
                                     .index_in = index_of_request, .found = keep_first, .context = &object});
    /* If it took longer than this, the sampler was waiting for a CPU. */
    cpu_budget_spend(&search->budget, earlier_of(monotonic_ns() - now_ns, 200 * NS_PER_US));
    return object;
}
