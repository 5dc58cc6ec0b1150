#include "jvmti/symbols/frame_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/generated_name.h"
#include "base/oom.h"
#include "base/text.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"

char *symbol_text(uintptr_t symbol)
{
    size_t length = symbol ? safe_read_u16(symbol + layout.symbol.length) : 0;
    char *text = oom_check(malloc(length + 1));
    if (!text)
        return NULL;
    if (!safe_read(symbol + layout.symbol.body, text, length))
        length = 0;
    text[length] = '\0';
    return text;
}

char *format_class_name(const char *class_name, const char *member)
{
    size_t class_length = strlen(class_name);
    size_t length = class_length + (member ? 1 + strlen(member) : 0);
    char *joined = oom_check(malloc(length + 1));
    if (!joined)
        return NULL;
    for (size_t i = 0; i < class_length; i++)
        joined[i] = (char)(class_name[i] == '/' ? '.' : class_name[i]);
    joined[class_length] = member ? '.' : '\0';
    if (member)
        memcpy(joined + class_length + 1, member, length - class_length);
    generated_name_stabilize(joined);
    char *formatted = text_from_java(joined, strlen(joined));
    free(joined);
    return formatted;
}

bool frame_info_set_names(struct jvm_frame_info *call, const char *class_name, const char *method,
                          const char *file)
{
    call->method = format_class_name(class_name, method);
    call->file = text_from_java(file, strlen(file));
    return call->method && call->file;
}

enum jvm_walk_result frame_infos_add(struct jvm_frame_infos *infos, const char *method, const char *file,
                                     int32_t line)
{
    struct jvm_frame_info *call = &infos->call[infos->count++];
    *call = (struct jvm_frame_info){.method = text_from_java(method, strlen(method)),
                                    .file = text_from_java(file, strlen(file)),
                                    .line = line};
    return call->method && call->file ? JVM_STACK : JVM_NO_MEMORY;
}

void jvm_frame_infos_clear(struct jvm_frame_infos *infos)
{
    for (uint32_t i = 0; i < infos->count; i++) {
        free(infos->call[i].method);
        free(infos->call[i].file);
    }
    infos->count = 0;
}
