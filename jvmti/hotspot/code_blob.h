/* The blobs of the JVM's code cache. Signal-safe. The JVM can free a blob at any moment, so these functions
 * may return nonsense, but they never crash. */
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

/* The address at which a section of a blob begins. */
uintptr_t blob_section(uintptr_t blob, const struct nmethod_section *section);

bool blob_name_has(const struct blob *blob, const char *word);

/* Whether pc is one of a compiled method's deoptimization handlers. A deoptimized frame returns to a handler,
 * and keeps its original return address in the frame. */
bool blob_is_deopt_handler(const struct blob *blob, uintptr_t pc);

static inline bool in_interpreter(uintptr_t pc)
{
    return pc >= layout.code.interpreter_begin && pc < layout.code.interpreter_end;
}
