#include "tests/unit/agent/fakes/fake_process.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"

_Atomic bool fake_refuses_init;

static const struct jvm_callbacks *agent;
static _Atomic bool is_halting;
static _Atomic bool has_blocked_poll;

bool jvm_connect(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    (void)java_vm, (void)err;
    agent = callbacks;
    return true;
}

bool fake_is_connected(void)
{
    return agent != NULL;
}

void fake_send_started(void)
{
    agent->started();
}

void fake_send_exiting(void)
{
    agent->exiting();
}

bool jvm_init(struct error *err)
{
    if (atomic_exchange(&fake_refuses_init, false))
        return fail(err, "refused");
    return true;
}

bool jvm_is_halting(void)
{
    return is_halting;
}

_Atomic int64_t fake_poll_ns;

int64_t jvm_poll(void)
{
    sleep_ns(fake_poll_ns);
    while (is_halting) {
        has_blocked_poll = true;
        pause();
    }
    return 20 * NS_PER_MS;
}

void fake_halt(void)
{
    is_halting = true;
    while (!has_blocked_poll)
        usleep(1000);
}

bool jvm_print_thread_names(void *java_vm, FILE *out, struct error *err)
{
    (void)java_vm, (void)err;
    return fwrite(FAKE_THREAD_NAMES, sizeof FAKE_THREAD_NAMES, 1, out) == 1;
}
