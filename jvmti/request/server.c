#include "jvmti/request/server.h"

uintptr_t spring_route(uintptr_t attributes)
{
    static struct map_key key; /* under the sampler lock */
    if (!key.text)
        key = map_key_of("org.springframework.web.servlet.HandlerMapping.bestMatchingPattern");
    return map_get(attributes, key, NULL);
}
