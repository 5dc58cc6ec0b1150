/* Where a frame keeps its arguments and local variables. Each function gives an address, or 0. */
#pragma once

#include "jvmti/unwind/frames.h"

/* The locals lie downwards from a pointer, which is the word above the bytecode pointer. From JDK 21 on, that
 * pointer is stored as its distance from fp, in words. */
static inline uintptr_t interpreted_local(uintptr_t fp, int index)
{
    const uintptr_t max_distance = 1 << 17;
    uintptr_t locals = safe_read_word(words_from(fp, layout.jdk->bcp_at_fp + 1));
    if (locals < max_distance)
        locals = words_from(fp, (int)locals);
    return locals > fp ? words_from(locals, -index) : 0;
}

/* An object argument of a native method's wrapper, by its position among the Java arguments. The frame begins
 * with the C function's arguments that do not fit into registers. Then it has a word for each Java argument
 * register, where it stores the objects (SharedRuntime::generate_native_wrapper). */
static inline uintptr_t wrapper_argument(uintptr_t sp, int position, int c_arguments)
{
    if (position >= ARGUMENT_REGISTERS)
        return 0;
    int on_stack = c_arguments > ARGUMENT_REGISTERS ? c_arguments - ARGUMENT_REGISTERS : 0;
    return words_from(sp, on_stack + position);
}
