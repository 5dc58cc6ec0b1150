/* Finds the threads that run the tasks of CompletableFutures and ForkJoinTasks. Neither records its runner.
 * But the JDK's method that calls the task keeps the future in a local variable, to complete it afterwards. A
 * thread that only refers to the future, as its creator and its other waiters do, has no such frame. */
#include <string.h>

#include "base/text.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/locks/owners.h"
#include "jvmti/unwind/frame_objects.h"

enum { NOT_WANTED = -1, THIS = 0 };

struct method_names {
    struct method method;
    char type[80];
    char name[32];
};

static bool read_names(uintptr_t address, struct method_names *names)
{
    if (!method_read(address, &names->method))
        return false;
    symbol_copy(names->method.class_name, names->type, sizeof names->type);
    symbol_copy(method_constant(&names->method, names->method.name_index), names->name, sizeof names->name);
    return true;
}

static int index_of_joined_task(uintptr_t method, uint32_t bci)
{
    (void)bci;
    struct method_names names;
    if (!read_names(method, &names) || strcmp(names.type, FORK_JOIN_TASK) != 0)
        return NOT_WANTED;
    return strcmp(names.name, "awaitDone") == 0 ? THIS : NOT_WANTED;
}

static void keep_first(void *context, uintptr_t object)
{
    uintptr_t *first = context;
    if (!*first)
        *first = object;
}

uintptr_t joined_task_in_frames(uintptr_t id)
{
    uintptr_t task = 0;
    frame_objects_search_top(
        id, &(struct local_search){.index_in = index_of_joined_task, .found = keep_first, .context = &task});
    return task;
}

/* In JDK 8, a stage's function is called by a method of the future itself, such as uniApply. */
static bool is_stage_of_jdk_8(const char *name)
{
    bool is_stage = starts_with(name, "uni") || starts_with(name, "bi") || starts_with(name, "or");
    return is_stage && !strstr(name, "Stage") && !strstr(name, "Now") && !strstr(name, "Timeout");
}

static int index_of_running_future(uintptr_t method, uint32_t bci)
{
    enum { INVOKEINTERFACE = 0xb9, FUTURE_IN_RUN = 1, FUTURE_IN_TRY_FIRE = 2 };
    struct method_names names;
    if (!read_names(method, &names))
        return NOT_WANTED;
    if (strcmp(names.type, FORK_JOIN_TASK) == 0)
        return strcmp(names.name, "doExec") == 0 ? THIS : NOT_WANTED;
    /* The only interface that these methods call is the application's function. */
    if (!starts_with(names.type, COMPLETABLE_FUTURE) ||
        safe_read_u8(names.method.code + bci) != INVOKEINTERFACE)
        return NOT_WANTED;
    const char *nested = names.type + strlen(COMPLETABLE_FUTURE);
    if (!*nested)
        return is_stage_of_jdk_8(names.name) && !method_is_static(method) ? THIS : NOT_WANTED;
    if (starts_with(nested, "$Async") && strcmp(names.name, "run") == 0)
        return FUTURE_IN_RUN;
    return strcmp(names.name, "tryFire") == 0 ? FUTURE_IN_TRY_FIRE : NOT_WANTED;
}

static bool is_incomplete(uintptr_t future)
{
    return object_is_a(future, COMPLETABLE_FUTURE) && !object_follow(future, "result");
}

/* orTimeout and completeOnTimeout add a stage that cancels their timer. */
static bool has_timeout(uintptr_t future)
{
    enum { MAX_STAGES = 64 };
    uintptr_t stage = object_follow(future, "stack");
    for (int i = 0; stage > OOP_NEEDS_BARRIER && i < MAX_STAGES; i++) {
        uintptr_t action = object_follow(stage, "fn");
        if (action == OOP_NEEDS_BARRIER || object_is_a(action, COMPLETABLE_FUTURE "$Canceller"))
            return true;
        stage = object_follow(stage, "next");
    }
    return stage != 0; /* the rest may have one */
}

/* Whether the stage runs as soon as any one of its sources is complete. */
static bool needs_one_source(uintptr_t stage)
{
    static const char *const classes[] = {COMPLETABLE_FUTURE "$AnyOf", COMPLETABLE_FUTURE "$OrRelay",
                                          COMPLETABLE_FUTURE "$OrApply", COMPLETABLE_FUTURE "$OrAccept",
                                          COMPLETABLE_FUTURE "$OrRun"};
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (object_is_a(stage, classes[i]))
            return true;
    return false;
}

/* A future has a list of Completions. Each is a waiter's Signaller, or a stage with a dependent future. A
 * stage with two sources is in the second one's list through a CoCompletion. */
void claim_waiters_of(struct census *census, uintptr_t future, struct claim claim)
{
    enum { MAX_FUTURES = 64, MAX_COMPLETIONS = 1024 };
    uintptr_t futures[MAX_FUTURES] = {future};
    bool may_end_anyway[MAX_FUTURES] = {false};
    size_t count = 1;
    int completions = 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t completion = is_incomplete(futures[i]) ? object_follow(futures[i], "stack") : 0;
        claim.ownership.may_end_anyway = may_end_anyway[i] || (completion && has_timeout(futures[i]));
        for (; completion > OOP_NEEDS_BARRIER && completions++ < MAX_COMPLETIONS;
             completion = object_follow(completion, "next")) {
            if (object_is_a(completion, SIGNALLER)) {
                claim.lock = completion;
                census_add(census, &claim);
                continue;
            }
            uintptr_t base = object_follow(completion, "base");
            uintptr_t stage = base ? base : completion;
            if (count < MAX_FUTURES) {
                may_end_anyway[count] = claim.ownership.may_end_anyway || needs_one_source(stage);
                futures[count++] = object_follow(stage, "dep");
            }
        }
    }
}

static void claim_future(void *context, uintptr_t future)
{
    const uint64_t done_bit = UINT32_C(1) << 31; /* of ForkJoinTask.status */
    struct census *census = context;
    struct claim claim = {.object = future, .weight = 1, .ownership = {.is_inferred = true}};
    if (object_is_a(future, COMPLETABLE_FUTURE)) {
        claim.ownership.witnesses[0] = witness_of_reference(object_field_address(future, "result", 'L'));
        claim_waiters_of(census, future, claim);
        return;
    }
    /* A CountedCompleter is completed by other tasks, and nobody joins a CompletableFuture's own task. */
    if (!object_is_a(future, FORK_JOIN_TASK) || object_is_a(future, JUC "CountedCompleter") ||
        object_field_address(future, "dep", 'L'))
        return;
    claim.lock = future;
    claim.ownership.witnesses[0] = witness_of(object_field_address(future, "status", 'I'), done_bit);
    if (object_number(future, "status") >= 0)
        census_add(census, &claim);
}

static void ask_for_running_tasks(struct census *census, const struct jvm_thread *thread, uintptr_t object)
{
    (void)object;
    frame_objects_search(thread, &(struct local_search){.index_in = index_of_running_future,
                                                        .found = claim_future,
                                                        .context = census});
}

static struct census census_of_running_tasks;
const struct census_kind running_tasks = {
    .census = &census_of_running_tasks, .ask = ask_for_running_tasks, .asks_virtual = true};
