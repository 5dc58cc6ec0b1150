/* Reads a virtual thread's name from the heap. */
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vthread.h"

enum { MAX_UNITS = 1 << 16 }; /* a longer name is cut off */
#define CUT_MARK "..."

/* Encodes a UTF-16 code unit as modified UTF-8 does, except that NUL takes one byte. */
static char *put_unit(char *out, unsigned unit)
{
    if (unit < 0x80) {
        *out++ = (char)unit;
        return out;
    }
    if (unit < 0x800) {
        *out++ = (char)(0xc0 | unit >> 6);
    } else {
        *out++ = (char)(0xe0 | unit >> 12);
        *out++ = (char)(0x80 | (unit >> 6 & 0x3f));
    }
    *out++ = (char)(0x80 | (unit & 0x3f));
    return out;
}

/* Reads a String's byte array, which is UTF-16 if wide is set, and otherwise Latin-1. */
static char *read_string(uintptr_t array, bool wide)
{
    size_t count = heap_array_length(array) >> wide;
    bool is_cut = count > MAX_UNITS;
    if (is_cut)
        count = MAX_UNITS;
    /* 2 bytes for each unit, then 3 for its UTF-8 */
    uint8_t *units = oom_check(malloc(5 * count + sizeof CUT_MARK));
    char *text = NULL;
    if (units && safe_read(heap_array_items(array), units, count << wide)) {
        char *start = (char *)units + 2 * count;
        char *end = start;
        for (size_t i = 0; i < count; i++)
            end = put_unit(end, wide ? units[2 * i] | (unsigned)units[2 * i + 1] << 8 : units[i]);
        if (is_cut)
            end = stpcpy(end, CUT_MARK);
        text = count > 0 ? text_from_java(start, (size_t)(end - start)) : oom_check(strdup(JVM_UNNAMED));
    }
    free(units);
    return text;
}

char *jvm_virtual_name(const struct jvm_thread *thread)
{
    uintptr_t string = heap_object_field(thread->virtual.object, jvm_env.thread_name);
    uintptr_t array = heap_object_field(string, vthread_layout.bytes);
    if (array <= OOP_NEEDS_BARRIER)
        return NULL;
    char *name = read_string(array, heap_byte_field(string, vthread_layout.coder));
    if (no_gc_since(thread->virtual.gc_count))
        return name;
    free(name);
    return NULL;
}
