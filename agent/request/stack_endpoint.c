#include "agent/request/stack_endpoint.h"

#include "base/jdk_names.h"
#include "base/special_frames.h"
#include "base/text.h"

/* Code that only passes tasks and requests on. A package also counts where it is shaded into another. */
static const char *const forwarding_packages[] = {
    "com.google.common.util.concurrent.",
    "io.micrometer.",
    "io.netty.util.",
    "io.opentelemetry.",
    "io.undertow.",
    "jakarta.servlet.",
    "kotlin.coroutines.",
    "kotlinx.coroutines.",
    "org.apache.catalina.",
    "org.apache.coyote.",
    "org.apache.tomcat.",
    "org.eclipse.jetty.",
    "org.glassfish.jersey.",
    "org.jboss.resteasy.",
    "org.jboss.threads.",
    "org.springframework.",
    "reactor.core.",
    "scala.concurrent.",
};

static bool is_forwarding(const char *function)
{
    if (*function == '[' || strstr(function, "$$Lambda"))
        return true;
    if (is_jdk_function(function))
        return true;
    for (size_t i = 0; i < sizeof forwarding_packages / sizeof *forwarding_packages; i++)
        if (strstr(function, forwarding_packages[i]))
            return true;
    return false;
}

/* Without the package. With is_task, also without a method that every task has. */
static const char *short_name(const char *function, bool is_task, char name[static JVM_ENDPOINT_BYTES])
{
    const char *method = function ? strrchr(function, '.') : NULL;
    if (!method)
        return NULL;
    const char *start = method;
    while (start > function && start[-1] != '.')
        start--;
    bool is_usual = !strcmp(method, ".run") || !strcmp(method, ".call") || !strcmp(method, ".compute");
    size_t length = is_task && is_usual ? (size_t)(method - start) : strlen(start);
    length = text_length_within(start, length < JVM_ENDPOINT_BYTES ? length : JVM_ENDPOINT_BYTES - 1);
    memcpy(name, start, length);
    name[length] = '\0';
    return name;
}

/* Goes from the leaf toward the root, up to the first frame for which is_caller is true. Returns the last of
 * the application's functions on the way, or NULL. *caller becomes that frame's function, or NULL. */
static const char *function_below(const struct call_tree *tree, uint32_t stack,
                                  bool (*is_caller)(const char *function), const char **caller)
{
    enum { NEAREST = 32 }; /* no more frames than this lie between the caller and the application */
    const char *nearest[NEAREST];
    size_t count = 0;
    for (*caller = NULL; stack != STACK_ROOT && !*caller; stack = call_tree_node(tree, stack)->parent) {
        const char *function = call_tree_function(tree, stack);
        if (is_caller(function))
            *caller = function;
        else
            nearest[count++ % NEAREST] = function;
    }
    for (size_t i = 1; i <= count && i <= NEAREST; i++)
        if (!is_forwarding(nearest[(count - i) % NEAREST]))
            return nearest[(count - i) % NEAREST];
    return NULL;
}

static bool calls_tasks(const char *function)
{
    return find_suffix(function, ".runWorker") || strcmp(function, TRUNCATED_FRAME) == 0;
}

const char *task_name_in_stack(const struct call_tree *tree, uint32_t stack,
                               char name[static JVM_ENDPOINT_BYTES])
{
    const char *caller;
    const char *function = function_below(tree, stack, calls_tasks, &caller);
    if (caller && *caller == '[') /* the outer frames are missing */
        return NULL;
    return short_name(function, true, name);
}

static bool calls_handlers_or_filters(const char *function)
{
    const char *method = strrchr(function, '.');
    if (!method)
        return false;
    if (strcmp(method, ".service") == 0)
        return find_suffix(function, ".HttpServlet.service");
    if (strcmp(method, ".handle") == 0)
        return find_suffix(function, ".jetty.server.Server.handle");
    return strcmp(method, ".doFilter") == 0 || find_suffix(function, ".InvocableHandlerMethod.doInvoke");
}

const char *handler_name_in_stack(const struct call_tree *tree, uint32_t stack,
                                  char name[static JVM_ENDPOINT_BYTES])
{
    const char *caller;
    const char *function = function_below(tree, stack, calls_handlers_or_filters, &caller);
    if (!caller || find_suffix(caller, ".doFilter")) /* the request is not in its handler now */
        return NULL;
    return short_name(function, false, name);
}
