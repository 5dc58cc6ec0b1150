#include "jvmti/os/elf_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dynamic_section.h"
#include "base/oom.h"
#include "jvmti/arch/safe_read.h"

/* From libsupc++. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);
enum { DEMANGLE_NO_MEMORY = -1 }; /* a status */

enum { MAX_TABLE_BYTES = 64 << 20 }; /* libjvm's larger table has 4 MB */

struct elf_symbols {
    Elf64_Sym *functions; /* sorted by address */
    size_t count;
    char *names;
};

/* Copies bytes from a file, or from memory if file is -1, and adds a NUL. NULL on failure. */
static void *copy_of(int file, uintptr_t at, size_t size)
{
    if (size > MAX_TABLE_BYTES)
        return NULL;
    char *copy = oom_check(calloc(size + 1, 1));
    if (!copy)
        return NULL;
    bool copied = file < 0 ? safe_read(at, copy, size) : pread(file, copy, size, (off_t)at) == (ssize_t)size;
    if (copied)
        return copy;
    free(copy);
    return NULL;
}

/* Reads a symbol table and its string table, and keeps the symbols of the functions that are defined. */
static bool read_functions(struct elf_symbols *symbols, int file, const Elf64_Shdr *table,
                           const Elf64_Shdr *names)
{
    Elf64_Sym *all = copy_of(file, table->sh_offset, table->sh_size);
    char *text = all ? copy_of(file, names->sh_offset, names->sh_size) : NULL;
    if (!text) {
        free(all);
        return false;
    }
    *symbols = (struct elf_symbols){.functions = all, .names = text};
    for (size_t i = 0; i < table->sh_size / sizeof *all; i++)
        if (ELF64_ST_TYPE(all[i].st_info) == STT_FUNC && all[i].st_shndx != SHN_UNDEF &&
            all[i].st_name < names->sh_size)
            all[symbols->count++] = all[i];
    return true;
}

/* False if the file has no symbol table, or is not the file that was loaded. */
static bool read_file(struct elf_symbols *symbols, const struct elf_image *image, int file)
{
    union {
        Elf64_Ehdr header;
        char bytes[ELF_HEAD_BYTES];
    } head;
    char loaded[ELF_HEAD_BYTES];
    if (pread(file, &head, sizeof head, 0) != sizeof head ||
        !safe_read(image->begin, loaded, sizeof loaded) || memcmp(head.bytes, loaded, sizeof loaded) != 0)
        return false;
    size_t count = head.header.e_shnum;
    Elf64_Shdr *sections = copy_of(file, head.header.e_shoff, count * sizeof *sections);
    bool found = false;
    for (size_t i = 0; sections && !found && i < count; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < count)
            found = read_functions(symbols, file, &sections[i], &sections[sections[i].sh_link]);
    free(sections);
    return found;
}

/* Counts the dynamic symbols, which DT_GNU_HASH does not state. The symbols are in the order of their
 * buckets, and the last entry of each bucket's chain has its lowest bit set. */
static size_t count_by_gnu_hash(uintptr_t table)
{
    const size_t most = MAX_TABLE_BYTES / sizeof(Elf64_Sym);
    struct {
        uint32_t buckets, first_symbol, bloom_words, shift;
    } head;
    if (!safe_read(table, &head, sizeof head) || head.buckets > most)
        return 0;
    uintptr_t buckets = table + sizeof head + head.bloom_words * sizeof(uint64_t);
    uintptr_t chains = buckets + head.buckets * sizeof(uint32_t);
    size_t last = 0;
    for (size_t i = 0; i < head.buckets; i++) {
        size_t first = safe_read_u32(buckets + i * sizeof(uint32_t));
        last = first > last ? first : last;
    }
    uint32_t hash = 0;
    while (last >= head.first_symbol && last < most && !(hash & 1) &&
           safe_read(chains + (last - head.first_symbol) * sizeof hash, &hash, sizeof hash))
        last++;
    return last;
}

static void read_exported(struct elf_symbols *symbols, const struct elf_image *image)
{
    enum { MAX_ENTRIES = 1024 };
    Elf64_Shdr table = {0};
    Elf64_Shdr names = {0};
    Elf64_Dyn entry;
    for (size_t i = 0; i < MAX_ENTRIES; i++) {
        if (!safe_read(image->dynamic + i * sizeof entry, &entry, sizeof entry) || entry.d_tag == DT_NULL)
            break;
        uintptr_t address = dynamic_address(entry.d_un.d_ptr, image->bias, image->dynamic);
        if (entry.d_tag == DT_SYMTAB)
            table.sh_offset = address;
        else if (entry.d_tag == DT_STRTAB)
            names.sh_offset = address;
        else if (entry.d_tag == DT_STRSZ)
            names.sh_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_HASH)
            table.sh_size = safe_read_u32(address + sizeof(uint32_t)) * sizeof(Elf64_Sym);
        else if (entry.d_tag == DT_GNU_HASH)
            table.sh_size = count_by_gnu_hash(address) * sizeof(Elf64_Sym);
    }
    read_functions(symbols, -1, &table, &names);
}

/* Of several names for one function, such as poll and __poll, the name with the fewest leading underscores
 * sorts last, where a lookup finds it. */
static int by_address(const void *first, const void *second, void *names)
{
    const Elf64_Sym *a = first;
    const Elf64_Sym *b = second;
    if (a->st_value != b->st_value)
        return a->st_value < b->st_value ? -1 : 1;
    const char *a_name = (const char *)names + a->st_name;
    const char *b_name = (const char *)names + b->st_name;
    int plainer = (int)strspn(b_name, "_") - (int)strspn(a_name, "_");
    return plainer ? plainer : strcmp(b_name, a_name);
}

struct elf_symbols *elf_symbols_read(const struct elf_image *image)
{
    struct elf_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    int file = image->path ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0 || !read_file(symbols, image, file))
        read_exported(symbols, image);
    if (file >= 0)
        close(file);
    if (symbols->count > 0)
        qsort_r(symbols->functions, symbols->count, sizeof *symbols->functions, by_address, symbols->names);
    return symbols;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    if (!symbols)
        return;
    free(symbols->functions);
    free(symbols->names);
    free(symbols);
}

/* Cuts a demangled name off before its parameter list. That list ends at the last ')', and may be followed by
 * "const" or "[clone .cold]". */
static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

char *elf_symbols_name(const struct elf_symbols *symbols, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = symbols->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (symbols->functions[middle].st_value <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Elf64_Sym *function = low > 0 ? &symbols->functions[low - 1] : NULL;
    if (!function || (address > function->st_value && address - function->st_value >= function->st_size))
        return NULL;
    const char *name = symbols->names + function->st_name;
    int status = 0;
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    if (status == DEMANGLE_NO_MEMORY)
        oom_note();
    if (!demangled)
        return oom_check(strndup(name, strcspn(name, "@"))); /* without a version */
    cut_parameters(demangled);
    return demangled;
}
