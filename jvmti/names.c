#include "jvmti/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char decimal[] = "0123456789";

static size_t length_without_trailing(const char *name, size_t length, const char *characters)
{
    while (length > 0 && strchr(characters, name[length - 1]))
        length--;
    return length;
}

static bool ends_with(const char *name, size_t length, const char *ending)
{
    size_t ending_length = strlen(ending);
    return length >= ending_length && memcmp(name + length - ending_length, ending, ending_length) == 0;
}

/* Leaves out what differs from run to run: a hidden class's address ("+0x7f00", or ".0x7f00" from JVMTI),
 * an anonymous class's hash ("/1234", up to 14), and a lambda's serial number ("$$Lambda$12"). */
static size_t stable_length(const char *name)
{
    size_t length = strlen(name);
    size_t hex = length_without_trailing(name, length, "0123456789abcdef");
    size_t digits = length_without_trailing(name, length, decimal);
    if (ends_with(name, hex, "+0x") || ends_with(name, hex, ".0x") || ends_with(name, hex, "/0x"))
        length = hex - strlen("+0x");
    else if (digits < length && ends_with(name, digits, "/"))
        length = digits - 1;
    digits = length_without_trailing(name, length, decimal);
    return ends_with(name, digits, "$$Lambda$") ? digits - 1 : length;
}

bool names_spell(struct jvm_call *call, const char *class_name, const char *method, const char *file)
{
    char *joined = NULL;
    int class_length = (int)stable_length(class_name);
    int length = asprintf(&joined, "%.*s.%s", class_length, class_name, method);
    if (length < 0)
        return false;
    for (int i = 0; i < class_length; i++)
        if (joined[i] == '/')
            joined[i] = '.';
    call->method = text_from_java(joined, (size_t)length);
    call->file = text_from_java(file, strlen(file));
    free(joined);
    return call->method && call->file;
}

enum jvm_outcome names_add(struct jvm_calls *calls, const char *method, const char *file, int32_t line)
{
    struct jvm_call *call = &calls->call[calls->count++];
    *call =
        (struct jvm_call){text_from_java(method, strlen(method)), text_from_java(file, strlen(file)), line};
    return call->method && call->file ? JVM_STACK : JVM_NO_MEMORY;
}

void jvm_calls_clear(struct jvm_calls *calls)
{
    for (uint32_t i = 0; i < calls->count; i++) {
        free(calls->call[i].method);
        free(calls->call[i].file);
    }
    calls->count = 0;
}
