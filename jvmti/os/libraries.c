/* Keeps the table of libraries up to date, in two steps. The first copies the loader's list, and takes the
 * loader's lock. The second applies that copy to the table, and takes no lock. */
#include "jvmti/os/libraries.h"

#include <errno.h>

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <xxhash.h>

#include "base/oom.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/jvm.h"
#include "jvmti/os/symbol_loader.h"

/* A copy of the loader's list. Its entries own their paths. */
struct library_list {
    struct library *entries;
    size_t count, capacity;
};

static _Atomic unsigned long long loader_changes;   /* at the latest copy */
static struct library_list *_Atomic unapplied_list; /* or NULL */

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

/* The state of one pass over a library_list. */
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

/* A new library's slot takes over found->path. */
static void note_library(struct library_scan *scan, struct library *found)
{
    static uint64_t last_serial;
    struct library *known = find_known(scan, found->identity);
    if (known) {
        known->seen = true;
        return;
    }
    struct library *slot = find_free(scan);
    if (!slot || !found->path)
        return; /* this library's frames show as missing */
    slot->path = found->path;
    found->path = NULL;
    slot->serial = ++last_serial;
    slot->begin = found->begin;
    slot->frame_index = found->frame_index;
    slot->bias = found->bias;
    slot->dynamic = found->dynamic;
    slot->identity = found->identity;
    slot->seen = true;
    slot->end = found->end;
    if (slot == &libraries[library_slots])
        library_slots++;
}

static void free_list(struct library_list *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i].path);
    free(list->entries);
    free(list);
}

/* glibc gives the program no name, and musl gives the vDSO none. */
static char *path_of(const struct dl_phdr_info *info, uintptr_t begin)
{
    if (*info->dlpi_name)
        return strdup(info->dlpi_name);
    if (begin == getauxval(AT_SYSINFO_EHDR))
        return strdup("linux-vdso.so.1");
    return realpath("/proc/self/exe", NULL);
}

/* Returns 1, which ends the iteration, if memory is short. */
static int add_to_list(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct library_list *list = context;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 32;
        struct library *entries = realloc(list->entries, capacity * sizeof *entries);
        if (!entries)
            return 1;
        list->entries = entries;
        list->capacity = capacity;
    }
    struct library *entry = memset(&list->entries[list->count++], 0, sizeof *entry);
    describe(info, entry);
    entry->path = path_of(info, entry->begin);
    return !entry->path && errno == ENOMEM;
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
static void copy_list_if_changed(void)
{
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes == loader_changes)
        return;
    struct library_list *list = calloc(1, sizeof *list);
    if (!list || dl_iterate_phdr(add_to_list, list) != 0) {
        oom_note();
        free_list(list);
        libraries_stale = true;
        return;
    }
    loader_changes = changes;
    free_list(atomic_exchange(&unapplied_list, list));
}

/* Without native frames, a walk needs a library only to step over its frames, and sets libraries_stale if the
 * table lacks it. So the table is then updated only on demand. */
void jvm_list_libraries(bool for_native_frames)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!libraries_stale && !for_native_frames)
        return;
    pthread_once(&once, register_fork_handlers);
    if (pthread_mutex_trylock(&fork_lock) != 0)
        return; /* another thread forks, or makes the list and may be waiting for the loader */
    libraries_stale = false;
    copy_list_if_changed();
    allow_forks();
}

void jvm_update_libraries(void)
{
    struct library_list *list = atomic_exchange(&unapplied_list, NULL);
    if (!list)
        return;
    struct library_scan scan = {.known_slots = library_slots};
    for (size_t i = 0; i < list->count; i++)
        note_library(&scan, &list->entries[i]);
    free_list(list);
    for (unsigned i = 0; i < library_slots; i++) {
        if (!libraries[i].seen)
            free_slot(&libraries[i]);
        libraries[i].seen = false;
    }
    libraries_changes++;
}

void jvm_forget_libraries(void)
{
    for (unsigned i = 0; i < library_slots; i++)
        free_slot(&libraries[i]);
    free_list(atomic_exchange(&unapplied_list, NULL));
    symbol_loader_collect();
    loader_changes = 0;
    libraries_stale = true;
}

bool library_is_loaded(const struct library *library)
{
    return identity_of(library->begin) == library->identity;
}
