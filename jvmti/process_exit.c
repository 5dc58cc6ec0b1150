/* With -XX:+ExitOnOutOfMemoryError or -XX:+CrashOnOutOfMemoryError, HotSpot's report_java_out_of_memory ends
 * the process before JVMTI's ResourceExhausted event: with exit(3) on JDK 8 and 11, with _exit(3) on later
 * ones, or with a crash report and abort(). The last two run no exit handler, so we point libjvm's imports of
 * them at functions of our own. */
#include "jvmti/process_exit.h"

#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/dynamic_section.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/jvm.h"

enum { OUT_OF_MEMORY_STATUS = 3 };

static void (*on_exiting)(void);
static long own_pid;
static bool crashes_on_out_of_memory;
static atomic_bool halting;

/* A forked child has the recordings' memory and locks, but none of their threads. */
static bool is_forked_child(void)
{
    return syscall(SYS_getpid) != own_pid;
}

static void at_exit(void)
{
    if (!is_forked_child() && !halting)
        on_exiting();
}

/* A second thread that gets here does not wait for the first. The JVM's watchdog also calls these functions,
 * to end a crash report that hangs. */
static void before_halt(bool may_be_out_of_memory)
{
    if (!may_be_out_of_memory || is_forked_child())
        return;
    if (!atomic_exchange(&halting, true))
        on_exiting();
}

bool jvm_is_halting(void)
{
    return halting;
}

static void exit_of_jvm(int status)
{
    before_halt(status == OUT_OF_MEMORY_STATUS || crashes_on_out_of_memory);
    exit(status);
}

static void immediate_exit_of_jvm(int status)
{
    before_halt(status == OUT_OF_MEMORY_STATUS || crashes_on_out_of_memory);
    _exit(status);
}

static void abort_of_jvm(void)
{
    before_halt(crashes_on_out_of_memory);
    abort();
}

/* The parts of a loaded library that lead to its imports (elf(5)). */
struct loaded_library {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
    uintptr_t read_only_start; /* what the loader protected after relocation */
    uintptr_t read_only_end;
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

/* A callback for dl_iterate_phdr. Stops at the library that contains the JavaVM. */
static int find_libjvm(struct dl_phdr_info *library, size_t size, void *result)
{
    (void)size;
    struct loaded_library *image = result;
    bool found = false;
    *image = (struct loaded_library){.base = library->dlpi_addr};
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = image->base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)jvm_env.vm - start < segment->p_memsz)
            found = true;
        if (segment->p_type == PT_DYNAMIC)
            image->dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            image->read_only_start = page_of(start);
            image->read_only_end = page_of(start + segment->p_memsz);
        }
    }
    return found && image->dynamic;
}

static uintptr_t table_address(const struct loaded_library *image, int tag)
{
    return dynamic_address(dynamic_value(image->dynamic, tag), image->base, (uintptr_t)image->dynamic);
}

static bool write_slot(const struct loaded_library *image, uintptr_t slot, uintptr_t function)
{
    bool is_read_only = slot >= image->read_only_start && slot < image->read_only_end;
    if (is_read_only && mprotect((void *)page_of(slot), 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    atomic_store((_Atomic uintptr_t *)slot, function);
    if (is_read_only)
        mprotect((void *)page_of(slot), 1, PROT_READ);
    return true;
}

static bool redirect_in_table(const struct loaded_library *image, int table_tag, int size_tag,
                              const char *name, uintptr_t function)
{
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)table_address(image, DT_SYMTAB);
    const char *names = (const char *)table_address(image, DT_STRTAB);
    const ElfW(Rela) *table = (const ElfW(Rela) *)table_address(image, table_tag);
    size_t count = symbols && names && table ? dynamic_value(image->dynamic, size_tag) / sizeof *table : 0;
    bool done = false;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(table[i].r_info);
        if (symbol != STN_UNDEF && strcmp(names + symbols[symbol].st_name, name) == 0)
            done |= write_slot(image, image->base + table[i].r_offset, function);
    }
    return done;
}

/* An import is in one table or the other, depending on whether libjvm was built with -fno-plt. */
static bool redirect(const struct loaded_library *image, const char *name, uintptr_t function)
{
    bool in_plt = redirect_in_table(image, DT_JMPREL, DT_PLTRELSZ, name, function);
    bool elsewhere = redirect_in_table(image, DT_RELA, DT_RELASZ, name, function);
    return in_plt || elsewhere;
}

static bool redirect_exits_of_jvm(void)
{
    struct loaded_library libjvm;
    if (!dl_iterate_phdr(find_libjvm, &libjvm))
        return false;
    if (!redirect(&libjvm, "exit", (uintptr_t)exit_of_jvm))
        return false;
    if (!redirect(&libjvm, "_exit", (uintptr_t)immediate_exit_of_jvm))
        return false;
    return redirect(&libjvm, "abort", (uintptr_t)abort_of_jvm);
}

bool process_exit_watch(void (*exiting)(void), struct error *err)
{
    static bool has_exit_handler;
    on_exiting = exiting;
    own_pid = syscall(SYS_getpid);
    if (!has_exit_handler && atexit(at_exit) != 0)
        return fail(err, "out of memory for an exit handler");
    has_exit_handler = true;
    crashes_on_out_of_memory = vm_flag_state("CrashOnOutOfMemoryError") == FLAG_ON;
    if (!crashes_on_out_of_memory && vm_flag_state("ExitOnOutOfMemoryError") != FLAG_ON)
        return true;
    if (redirect_exits_of_jvm())
        return true;
    return fail(err, "cannot hook the JVM's calls of exit, _exit and abort");
}
