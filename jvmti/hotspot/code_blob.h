/* The JVM's generated code. Signal-safe. A blob can be freed at any moment, so what these give may be
 * nonsense, but getting it is harmless. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jvmti/hotspot/layout.h"

enum blob_kind {
    BLOB_NONE,     /* not generated code */
    BLOB_COMPILED, /* a Java method */
    BLOB_WRAPPER,  /* the code that calls a native method */
    BLOB_STUB,     /* anything else, the interpreter included */
};

struct blob {
    enum blob_kind kind;
    uintptr_t address;
    uintptr_t frame_bytes; /* with the return address; 0 if it has no fixed frame */
};

struct blob blob_at(uintptr_t pc);
uintptr_t blob_section(uintptr_t blob, const struct nmethod_section *part);
bool blob_name_has(const struct blob *blob, const char *word);

/* A deoptimised frame returns to one of these, and keeps its true return address in the frame. */
bool blob_is_deopt_handler(const struct blob *blob, uintptr_t pc);

static inline bool in_interpreter(uintptr_t pc)
{
    return pc >= layout.code.interpreter_begin && pc < layout.code.interpreter_end;
}
