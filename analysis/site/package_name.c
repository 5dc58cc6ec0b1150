#include "analysis/site/package_name.h"

#include <string.h>

#include "base/text.h"

/* The length of the package, with its last dot. */
static size_t package_length(const char *function)
{
    const char *method = strrchr(function, '.');
    const char *dot = method ? memrchr(function, '.', (size_t)(method - function)) : NULL;
    return dot ? (size_t)(dot - function) + 1 : 0;
}

/* How many of the package's components name the product. */
static int product_components(const char *function)
{
    enum { MAX_DOMAIN_LENGTH = 3 }; /* "com", "org", "io", "de" */
    static const char *const hosts_of_many[] = {"org.apache.", "org.eclipse.", "com.github.", "io.github.",
                                                "com.google."};
    for (size_t i = 0; i < sizeof hosts_of_many / sizeof *hosts_of_many; i++)
        if (starts_with(function, hosts_of_many[i]))
            return 3;
    return strcspn(function, ".") <= MAX_DOMAIN_LENGTH ? 2 : 1;
}

size_t product_length(const char *function)
{
    size_t package = package_length(function);
    size_t next = 0;
    for (int left = product_components(function); left > 0 && next < package; left--)
        next += strcspn(function + next, ".") + 1;
    return next > 0 ? next - 1 : 0;
}

bool is_same_product(const char *function, const char *other)
{
    size_t length = product_length(function);
    return length == product_length(other) && memcmp(function, other, length) == 0;
}

static size_t outer_class_length(const char *function)
{
    size_t package = package_length(function);
    return package + strcspn(function + package, ".$");
}

bool is_same_class(const char *function, const char *other)
{
    size_t length = outer_class_length(function);
    return length == outer_class_length(other) && memcmp(function, other, length) == 0;
}

bool is_same_method_name(const char *function, const char *other)
{
    const char *name = strrchr(function, '.');
    const char *other_name = strrchr(other, '.');
    return name && other_name && strcmp(name, other_name) == 0;
}
