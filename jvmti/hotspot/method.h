/* A HotSpot Method, read from memory that may have been freed. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct method {
    uintptr_t const_method;
    uintptr_t pool;
    uintptr_t holder;
    uintptr_t class_name; /* a Symbol */
    uintptr_t code;
    uint16_t code_size; /* 0 for a native method */
    uint16_t name_index;
};

/* False if address does not look like a Method. */
bool method_read(uintptr_t address, struct method *method);

/* A hash of the class's name and the method's shape. Another method that later has the same address almost
 * certainly has another generation. */
uint64_t method_generation(const struct method *method);

bool method_is_static(uintptr_t address);

/* The Symbol at an index of the method's constant pool, or 0 for the index 0. */
uintptr_t method_constant(const struct method *method, uintptr_t index);
uintptr_t method_signature(const struct method *method); /* a Symbol */

/* Copies as much of a Symbol as fits, and a NUL. Gives "" if it cannot be read. */
void symbol_copy(uintptr_t symbol, char *text, size_t size);
