#include "jvmti/symbols/frame_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/os/safe_read.h"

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

char *names_read_symbol(uintptr_t symbol)
{
    size_t length = symbol ? safe_read_u16(symbol + layout.symbol.length) : 0;
    char *text = oom_check(malloc(length + 1));
    if (text)
        text[safe_read(symbol + layout.symbol.body, text, length) ? length : 0] = '\0';
    return text;
}

char *names_spell_class(const char *class_name, const char *member)
{
    size_t class_length = stable_length(class_name);
    size_t length = class_length + (member ? 1 + strlen(member) : 0);
    char *joined = oom_check(malloc(length + 1));
    if (!joined)
        return NULL;
    for (size_t i = 0; i < class_length; i++)
        joined[i] = (char)(class_name[i] == '/' ? '.' : class_name[i]);
    joined[class_length] = member ? '.' : '\0';
    if (member)
        memcpy(joined + class_length + 1, member, length - class_length);
    char *spelled = text_from_java(joined, length);
    free(joined);
    return spelled;
}

bool names_spell(struct jvm_frame_info *call, const char *class_name, const char *method, const char *file)
{
    call->method = names_spell_class(class_name, method);
    call->file = text_from_java(file, strlen(file));
    return call->method && call->file;
}

enum jvm_walk_result names_add(struct jvm_frame_infos *calls, const char *method, const char *file,
                               int32_t line)
{
    struct jvm_frame_info *call = &calls->call[calls->count++];
    *call = (struct jvm_frame_info){text_from_java(method, strlen(method)),
                                    text_from_java(file, strlen(file)), line};
    return call->method && call->file ? JVM_STACK : JVM_NO_MEMORY;
}

void jvm_frame_infos_clear(struct jvm_frame_infos *calls)
{
    for (uint32_t i = 0; i < calls->count; i++) {
        free(calls->call[i].method);
        free(calls->call[i].file);
    }
    calls->count = 0;
}
