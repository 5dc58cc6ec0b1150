#include "input/reader/native_stacks.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "input/reader/foreign_frame.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A stack has IN_JAVA if any frame has it, and the other marks from the frames above its last Java method. */
enum mark {
    JAVA_METHOD = 1,
    IN_JAVA = 2, /* the thread runs Java code, even if the profiler could not walk those frames */
    WAIT = 4,    /* for a signal, a condition, a connection or an event */
    IO = 8,
    MONITOR_ENTER = 16,
    UNNAMED_LIBC = 32, /* a function of a libc without symbols; a stack has this only from its leaf */
    OF_JVM = 64,       /* a function of the JVM's own library */
};

static const char *const in_java_prefixes[] = {
    "[unknown_Java", "[not_walkable_Java", "[truncated",  "JavaCalls::",     "JVM_",          "Java_",
    "Unsafe_",       "InterpreterRuntime", "Interpreter", "SharedRuntime::", "OptoRuntime::", "Runtime1::",
    "call_stub",
};

/* Parts of the names of glibc's, musl's and HotSpot's functions that wait. JLI_Launch is where the launcher's
 * thread waits for the JVM to end. */
static const char *const wait_parts[] = {
    "pthread_cond_wait",
    "pthread_cond_timedwait",
    "pthread_cond_clockwait",
    "sem_wait",
    "sem_timedwait",
    "futex_wait",
    "futex_abstimed_wait",
    "nanosleep",
    "sigwait",
    "sigtimedwait",
    "pthread_join",
    "pthread_clockjoin",
    "Semaphore::wait",
    "PlatformMonitor::wait",
    "PlatformEvent::park",
    "JLI_Launch",
    "[no_Java_frame]",
};

/* System calls, without the prefixes that libc gives them. */
static const char *const event_calls[] = {"accept",     "accept4", "epoll_pwait", "epoll_pwait2",
                                          "epoll_wait", "poll",    "ppoll",       "select"};
static const char *const transfer_calls[] = {
    "connect",    "fdatasync", "fsync",  "pread",    "pread64", "pwrite", "pwrite64",
    "read",       "readv",     "recv",   "recvfrom", "recvmsg", "send",   "sendfile",
    "sendfile64", "sendmsg",   "sendto", "write",    "writev",
};

/* The marks for each id below count. */
struct mark_cache {
    uint8_t *marks;
    size_t count;
    size_t capacity;
};

struct native_stacks {
    const struct call_tree *tree;
    struct mark_cache of_name, of_stack;
};

bool is_profile_of_jvm(const char *bytes, size_t length)
{
    static const char *const signs[] = {"java/lang/", "java.lang.", "libjvm", "thread_native_entry",
                                        "JLI_Launch"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (memmem(bytes, length, signs[i], strlen(signs[i])))
            return true;
    return false;
}

struct native_stacks *native_stacks_new(const struct call_tree *tree)
{
    struct native_stacks *stacks = calloc(1, sizeof *stacks);
    if (stacks)
        stacks->tree = tree;
    return stacks;
}

void native_stacks_free(struct native_stacks *stacks)
{
    if (!stacks)
        return;
    free(stacks->of_name.marks);
    free(stacks->of_stack.marks);
    free(stacks);
}

/* Turns "__GI___libc_read" into "read". */
static const char *without_libc_prefixes(const char *function)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    function += strspn(function, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (starts_with(function, prefixes[i]))
            function += strlen(prefixes[i]);
        function += strspn(function, "_");
    }
    return function;
}

static uint8_t marks_of_name(const char *function)
{
    if (frame_is_java(function))
        return JAVA_METHOD | IN_JAVA;
    for (size_t i = 0; i < COUNT_OF(in_java_prefixes); i++)
        if (starts_with(function, in_java_prefixes[i]))
            return IN_JAVA;
    for (size_t i = 0; i < COUNT_OF(wait_parts); i++)
        if (strstr(function, wait_parts[i]))
            return WAIT;
    const char *call = without_libc_prefixes(function);
    for (size_t i = 0; i < COUNT_OF(event_calls); i++)
        if (strcmp(call, event_calls[i]) == 0)
            return IO | WAIT;
    for (size_t i = 0; i < COUNT_OF(transfer_calls); i++)
        if (strcmp(call, transfer_calls[i]) == 0)
            return IO;
    if (starts_with(function, "ObjectMonitor::enter"))
        return MONITOR_ENTER;
    if (strstr(function, "libjvm") || strcmp(function, "thread_native_entry") == 0 ||
        strcmp(function, "java_start") == 0)
        return OF_JVM;
    bool is_libc = strstr(function, "libc.so") || strstr(function, "libc-2") || strstr(function, "ld-musl");
    return is_libc ? UNNAMED_LIBC : 0;
}

static uint8_t marks_of_stack(const struct native_stacks *stacks, uint32_t stack)
{
    if (stack == STACK_ROOT)
        return 0;
    const struct node *node = call_tree_node(stacks->tree, stack);
    uint8_t own = stacks->of_name.marks[call_tree_frame(stacks->tree, node->frame)->function];
    if (own & JAVA_METHOD)
        return IN_JAVA;
    return (uint8_t)(own | (stacks->of_stack.marks[node->parent] & ~UNNAMED_LIBC));
}

static bool reserve(struct mark_cache *cache, size_t count)
{
    if (count <= cache->capacity)
        return true;
    uint8_t *marks = oom_check(realloc(cache->marks, 2 * count));
    if (marks)
        *cache = (struct mark_cache){marks, cache->count, 2 * count};
    return marks != NULL;
}

static bool mark_new_stacks(struct native_stacks *stacks)
{
    const struct call_tree *tree = stacks->tree;
    struct mark_cache *of_name = &stacks->of_name;
    struct mark_cache *of_stack = &stacks->of_stack;
    if (!reserve(of_name, tree->names.index.count) || !reserve(of_stack, tree->nodes.count))
        return false;
    for (; of_name->count < tree->names.index.count; of_name->count++)
        of_name->marks[of_name->count] = marks_of_name(strings_text(&tree->names, (uint32_t)of_name->count));
    for (; of_stack->count < tree->nodes.count; of_stack->count++)
        of_stack->marks[of_stack->count] = marks_of_stack(stacks, (uint32_t)of_stack->count);
    return true;
}

void native_stacks_infer(struct native_stacks *stacks, uint32_t stack, struct profile_labels *labels)
{
    if (stack >= stacks->of_stack.count && !mark_new_stacks(stacks))
        return;
    unsigned marks = stacks->of_stack.marks[stack];
    if (!(marks & IN_JAVA)) {
        /* Without symbols a wait has no name, but the JVM's own threads do little else in libc. */
        labels->idle |= (marks & WAIT) || ((marks & OF_JVM) && (marks & UNNAMED_LIBC));
        return;
    }
    if (labels->state != STATE_UNKNOWN)
        return;
    if (marks & MONITOR_ENTER)
        labels->state = STATE_BLOCKED;
    else if (marks & IO)
        labels->state = STATE_IO;
}
