#include "base/jdk_names.h"

#include "base/text.h"

/* Jersey, JNA and JavaMail are in com.sun too, so its packages are listed one by one. */
static const char *const prefixes[] = {
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "org.w3c.",
    "org.xml.",
    "org.graalvm.",
    "com.sun.beans.",
    "com.sun.crypto.",
    "com.sun.imageio.",
    "com.sun.jmx.",
    "com.sun.jndi.",
    "com.sun.management.",
    "com.sun.naming.",
    "com.sun.net.",
    "com.sun.org.apache.",
    "com.sun.security.",
    "com.sun.tools.",
    "com.sun.xml.internal.",
};

bool is_jdk_function(const char *function)
{
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(function, prefixes[i]))
            return true;
    return false;
}
