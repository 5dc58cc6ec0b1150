#include "base/class_name.h"

#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
#define LAMBDA "$$Lambda"

static size_t length_without_trailing(const char *name, size_t length, const char *characters)
{
    while (length > 0 && strchr(characters, name[length - 1]))
        length--;
    return length;
}

static bool ends_with(const char *name, size_t length, const char *suffix)
{
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && memcmp(name + length - suffix_length, suffix, suffix_length) == 0;
}

/* HotSpot's symbols spell a hidden class's address as "+0x7f00", JVMTI as ".0x7f00" and Class.getName as
 * "/0x7f00". An anonymous class's hash is "/1234". */
static size_t length_without_address(const char *name)
{
    size_t length = strlen(name);
    size_t hex = length_without_trailing(name, length, DIGITS "abcdef");
    if (ends_with(name, hex, "+0x") || ends_with(name, hex, ".0x") || ends_with(name, hex, "/0x"))
        return hex - strlen("+0x");
    size_t decimal = length_without_trailing(name, length, DIGITS);
    if (decimal < length && ends_with(name, decimal, "/"))
        return decimal - strlen("/");
    return length;
}

size_t class_name_stable_length(const char *name)
{
    size_t length = length_without_address(name);
    size_t serial = length_without_trailing(name, length, DIGITS);
    return ends_with(name, serial, LAMBDA "$") ? serial - strlen("$") : length;
}

static void remove_bytes(char *at, size_t count)
{
    memmove(at, at + count, strlen(at + count) + 1);
}

void class_name_stabilize_frame(char *frame)
{
    char *lambda = strstr(frame, LAMBDA "$");
    if (lambda) {
        char *dollar = lambda + strlen(LAMBDA);
        size_t digits = strspn(dollar + 1, DIGITS);
        if (digits > 0)
            remove_bytes(dollar, 1 + digits);
    }
    char *method = strrchr(frame, '.');
    if (!method)
        return;
    char *address = memrchr(frame, '.', (size_t)(method - frame));
    if (address && address[1] >= '0' && address[1] <= '9')
        remove_bytes(address, (size_t)(method - address));
}
