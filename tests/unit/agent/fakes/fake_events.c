/* The fake JVM's events and virtual threads, which a whole recording needs beside its stacks. */
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/unit/agent/fakes/fake_jvm.h"

int fake_virtual_threads;
_Atomic uint64_t fake_selections;
_Atomic int64_t fake_pause_ns;
_Atomic bool fake_refuses_attach, fake_refuses_begin;

static const char *names[FAKE_THREADS];
static struct jvm_listener subscriber;

void fake_name(int thread, const char *name)
{
    struct jvm_thread event = {.id = (uintptr_t)thread, .tid = (pid_t)syscall(SYS_gettid)};
    names[thread] = name;
    if (subscriber.named && name)
        subscriber.named(&event, name);
    else if (subscriber.ended)
        subscriber.ended(&event);
}

bool jvm_subscribe(const struct jvm_listener *listener, bool native, struct error *err)
{
    (void)native, (void)err;
    subscriber = *listener;
    for (int thread = 0; thread < FAKE_THREADS; thread++)
        if (names[thread])
            fake_name(thread, names[thread]);
    return true;
}

void jvm_stop_listening(void)
{
    subscriber = (struct jvm_listener){0};
}

void jvm_unsubscribe(void)
{
    jvm_stop_listening();
}

const char *jvm_version(void)
{
    return "fake";
}

bool jvm_inlining_is_approximate(void)
{
    return false;
}

bool jvm_can_read_locks(void)
{
    return true;
}

bool jvm_attach_agent_thread(struct error *err)
{
    if (atomic_exchange(&fake_refuses_attach, false))
        return fail(err, "refused");
    return true;
}

void jvm_detach_agent_thread(void)
{
}

bool jvm_virtual_in_use(void)
{
    return fake_virtual_threads > 0;
}

bool jvm_virtual_begin(struct error *err)
{
    if (atomic_exchange(&fake_refuses_begin, false))
        return fail(err, "refused");
    return true;
}

void jvm_virtual_end(void)
{
}

bool jvm_virtual_all_tracked(void)
{
    return true;
}

void jvm_virtual_select(const struct jvm_visitor *visitor, double chance, uint64_t random)
{
    (void)chance, (void)random;
    sleep_ns(atomic_exchange(&fake_pause_ns, 0));
    for (int i = 1; i <= fake_virtual_threads; i++)
        visitor->visit(visitor->context, &(struct jvm_thread){.id = (uintptr_t)i, .virtual.serial = i}, 1,
                       false);
    fake_selections++;
}

bool jvm_virtual_find_again(struct jvm_thread *thread)
{
    (void)thread;
    return true;
}

void jvm_virtual_seek_owner(const struct jvm_thread *thread)
{
    (void)thread;
}
