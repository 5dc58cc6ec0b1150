/* Keeps the table of libraries up to date. */
#include "jvmti/os/libraries.h"

#include <errno.h>

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/oom.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/jvm.h"
#include "jvmti/os/symbol_loader.h"

static unsigned long long loader_changes;

static void free_slot(struct library *library)
{
    library->end = 0;
    free(library->path);
    elf_symbols_free(library->symbols);
    library->path = NULL;
    library->symbols = NULL;
}

static uint64_t identity_of(uintptr_t begin)
{
    char head[ELF_HEAD_BYTES] = {0};
    safe_read(begin, head, sizeof head);
    return XXH64(head, sizeof head, begin);
}

static void describe(const struct dl_phdr_info *info, struct library *library)
{
    library->begin = UINTPTR_MAX;
    library->bias = info->dlpi_addr;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t address = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            library->frame_index = address;
        if (segment->p_type == PT_DYNAMIC)
            library->dynamic = address;
        if (segment->p_type == PT_LOAD && address < library->begin)
            library->begin = address - segment->p_offset;
        if (segment->p_type == PT_LOAD && address + segment->p_memsz > library->end)
            library->end = address + segment->p_memsz;
    }
    library->identity = identity_of(library->begin);
}

/* The state of one pass over the loader's list. */
struct library_scan {
    unsigned known_slots; /* the slots that may hold a library from an earlier pass */
    unsigned next_known;  /* the loader keeps its order, so the next library is usually in this slot */
    unsigned next_free;   /* no slot before this index is free */
};

static struct library *find_known(struct library_scan *scan, uint64_t identity)
{
    for (unsigned i = 0; i < scan->known_slots; i++) {
        unsigned slot = (scan->next_known + i) % scan->known_slots;
        if (libraries[slot].end && libraries[slot].identity == identity) {
            scan->next_known = slot + 1;
            return &libraries[slot];
        }
    }
    return NULL;
}

static struct library *find_free(struct library_scan *scan)
{
    while (scan->next_free < library_slots && libraries[scan->next_free].end)
        scan->next_free++;
    return scan->next_free < MAX_LIBRARIES ? &libraries[scan->next_free] : NULL;
}

static int note_library(struct dl_phdr_info *info, size_t size, void *scan)
{
    (void)size;
    static uint64_t last_serial;
    struct library found = {0};
    describe(info, &found);
    struct library *known = find_known(scan, found.identity);
    if (known) {
        known->seen = true;
        return 0;
    }
    struct library *slot = find_free(scan);
    if (!slot)
        return 0; /* the table is full, so this library's frames show as missing */
    slot->path = *info->dlpi_name ? strdup(info->dlpi_name) : realpath("/proc/self/exe", NULL);
    if (!slot->path) {
        if (errno == ENOMEM)
            oom_note();
        return 0;
    }
    slot->serial = ++last_serial;
    slot->begin = found.begin;
    slot->frame_index = found.frame_index;
    slot->bias = found.bias;
    slot->dynamic = found.dynamic;
    slot->identity = found.identity;
    slot->seen = true;
    slot->end = found.end;
    if (slot == &libraries[library_slots])
        library_slots++;
    return 0;
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(unsigned long long *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

/* Held while we are inside dl_iterate_phdr, and during a fork. A child that was forked while we held the
 * loader's lock could never load a library. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

static void block_forks(void)
{
    pthread_mutex_lock(&fork_lock);
}

static void allow_forks(void)
{
    pthread_mutex_unlock(&fork_lock);
}

static void register_fork_handlers(void)
{
    pthread_atfork(block_forks, allow_forks, allow_forks);
}

/* dl_iterate_phdr takes a lock of the loader, but the loader does not hold that lock while a library's
 * constructors run. */
static void refresh(void)
{
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes == loader_changes)
        return;
    loader_changes = changes;
    dl_iterate_phdr(note_library, &(struct library_scan){.known_slots = library_slots});
    for (unsigned i = 0; i < library_slots; i++) {
        if (!libraries[i].seen)
            free_slot(&libraries[i]);
        libraries[i].seen = false;
    }
    libraries_changes++;
}

/* Without native frames, a walk needs a library only to step over its frames, and sets libraries_stale if the
 * table lacks it. So the table is then updated only on demand. */
void jvm_find_libraries(bool for_native_frames)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_exchange(&libraries_stale, false) && !for_native_frames)
        return;
    pthread_once(&once, register_fork_handlers);
    block_forks();
    refresh();
    allow_forks();
}

void jvm_forget_libraries(void)
{
    for (unsigned i = 0; i < library_slots; i++)
        free_slot(&libraries[i]);
    symbol_loader_collect();
    loader_changes = 0;
    libraries_stale = true;
}

bool library_is_loaded(const struct library *library)
{
    return identity_of(library->begin) == library->identity;
}
