/* Reads memory that may not be there. Every read of the JVM's own data goes through here, because the JVM
 * frees and unmaps it without asking us. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int sigaction_function(int number, const struct sigaction *action, struct sigaction *earlier);

/* Installs a handler for SIGSEGV and SIGBUS in front of the JVM's, and never removes it. If keep_handlers is
 * set and process_vm_readv is allowed, installs nothing, and each read is that system call instead. Call
 * after the JVM has installed its handlers, and while no thread reads. Once the handler is installed, a
 * further call only does what jvm_check_fault_handlers does. */
void safe_read_init(sigaction_function *set_action, bool keep_handlers);

/* False if the memory cannot be read. Signal-safe, provided that SIGSEGV and SIGBUS are not blocked.
 *
 * Each read is an acquire: it comes before all that the caller reads later. So code that reads the JVM's
 * memory, and then checks that a count, a state or a fingerprint is unchanged, needs no fence of its own. The
 * words of one read are in no order. docs/memory-order.md says what the JVM promises as the writer. */
bool safe_read(uintptr_t address, void *out, size_t size);

/* These give 0 if the memory cannot be read. */
static inline uintptr_t safe_read_word(uintptr_t address)
{
    uintptr_t value;
    return safe_read(address, &value, sizeof value) ? value : 0;
}

static inline uint32_t safe_read_u32(uintptr_t address)
{
    uint32_t value;
    return safe_read(address, &value, sizeof value) ? value : 0;
}

static inline uint16_t safe_read_u16(uintptr_t address)
{
    uint16_t value;
    return safe_read(address, &value, sizeof value) ? value : 0;
}

static inline uint8_t safe_read_u8(uintptr_t address)
{
    uint8_t value;
    return safe_read(address, &value, sizeof value) ? value : 0;
}
