#include "tests/jvm/harness/stalls.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/jvm/harness/support.h"

struct watch {
    pthread_t thread;
    atomic_bool must_stop;
    int64_t stalled_ns;
};

struct stall_probe {
    int64_t start_ns;
    size_t count;
    struct watch watches[CPU_SETSIZE];
};

static void *watch_core(void *argument)
{
    const int64_t nap_ns = 10 * NS_PER_MS;
    struct watch *watch = argument;
    while (!watch->must_stop) {
        int64_t before_ns = monotonic_ns();
        let_time_pass(nap_ns);
        int64_t late_ns = monotonic_ns() - before_ns - nap_ns;
        watch->stalled_ns += late_ns >= LEAST_STALL_NS ? late_ns : 0;
    }
    return NULL;
}

static void start_on_core(struct watch *watch, size_t core)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    ck_assert_int_eq(pthread_create(&watch->thread, NULL, watch_core, watch), 0);
    pthread_setaffinity_np(watch->thread, sizeof only, &only);
}

struct stall_probe *stall_probe_start(void)
{
    struct stall_probe *probe = calloc(1, sizeof *probe);
    ck_assert_ptr_nonnull(probe);
    probe->start_ns = monotonic_ns();
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores))
            start_on_core(&probe->watches[probe->count++], core);
    return probe;
}

double stall_probe_stop(struct stall_probe *probe)
{
    for (size_t i = 0; i < probe->count; i++)
        probe->watches[i].must_stop = true;
    int64_t worst_ns = 0;
    for (size_t i = 0; i < probe->count; i++) {
        struct watch *watch = &probe->watches[i];
        pthread_join(watch->thread, NULL);
        worst_ns = watch->stalled_ns > worst_ns ? watch->stalled_ns : worst_ns;
    }
    double percent = 100 * (double)worst_ns / (double)(monotonic_ns() - probe->start_ns);
    free(probe);
    return percent;
}
