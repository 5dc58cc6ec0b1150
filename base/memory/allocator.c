/* Memory is mapped in regions. A region is either one large block, or a slab of small blocks of one size
 * class. A sorted array of all regions leads from a block to its region, and tells our blocks from libc's. */
#include "base/memory/allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory/pages.h"
#include "base/minmax.h"

enum {
    HEADER_BYTES = 64,
    MAX_SMALL_BYTES = 32 << 10,
    CLASS_COUNT = 40, /* 16, 32, ... 128 bytes, and then four for each power of two */
    MIN_SLAB_BYTES = 64 << 10,
    MIN_SLAB_BLOCKS = 4,
    RECENT_COUNT = 64,
    RECENT_STRIDE_BYTES = 4096,
};

/* The header at the start of a mapping. */
struct region {
    size_t bytes;
    size_t touched_bytes; /* nothing beyond them has been handed out yet */
    size_t block_bytes;
    uint32_t live_blocks;
    bool is_slab;
    bool has_grown;
    void *free_blocks;              /* each begins with a pointer to the next */
    struct region *previous, *next; /* in open_slabs */
};

_Static_assert(sizeof(struct region) <= HEADER_BYTES, "blocks follow the header");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below, and the regions' headers */
static struct region *open_slabs[CLASS_COUNT]; /* for each size class, the slabs that have a free block */
static struct region **regions;                /* sorted by address */
static struct region *recent[RECENT_COUNT];    /* a cache of region_of */
static size_t region_count;
static size_t moving_count; /* regions that are out of the array during mremap, and keep an entry reserved */
static size_t array_bytes;
static size_t resident_bytes;
static volatile size_t allocated_bytes; /* of all live blocks, for a debugger or a leak check to read */

static void acquire_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child of fork must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(acquire_lock, release_lock, release_lock);
}

static size_t class_of(size_t bytes)
{
    if (bytes <= 128)
        return bytes == 0 ? 0 : (bytes - 1) / 16;
    size_t power = 63 - (size_t)__builtin_clzl(bytes - 1);
    return 4 * (power - 6) + ((bytes - 1) >> (power - 2));
}

static size_t bytes_of_class(size_t size_class)
{
    if (size_class < 8)
        return 16 * (size_class + 1);
    return (size_class % 4 + 5) << (size_class / 4 + 3);
}

static void unmap(struct region *region)
{
    pages_unmap(region, region->bytes);
}

static size_t count_regions_up_to(const void *address)
{
    size_t low = 0;
    size_t high = region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)regions[middle] <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool contains(const struct region *region, const void *block)
{
    return region && (uintptr_t)block - (uintptr_t)region < region->bytes;
}

/* NULL if the block is not ours. */
static struct region *region_of(const void *block)
{
    struct region **cached = &recent[(uintptr_t)block / RECENT_STRIDE_BYTES % RECENT_COUNT];
    if (contains(*cached, block))
        return *cached;
    size_t count = count_regions_up_to(block);
    if (count == 0 || !contains(regions[count - 1], block))
        return NULL;
    *cached = regions[count - 1];
    return *cached;
}

static bool reserve_array_entry(void)
{
    if ((region_count + moving_count + 1) * sizeof(struct region *) <= array_bytes)
        return true;
    size_t bytes = array_bytes + page_bytes();
    void *array = regions ? pages_remap(regions, array_bytes, bytes) : pages_map(bytes);
    if (!array)
        return false;
    regions = array;
    array_bytes = bytes;
    return true;
}

static void add_region(struct region *region)
{
    size_t index = count_regions_up_to(region);
    memmove(regions + index + 1, regions + index, (region_count - index) * sizeof(struct region *));
    regions[index] = region;
    region_count++;
    resident_bytes += whole_pages(region->touched_bytes);
    allocated_bytes += region->live_blocks * region->block_bytes;
}

static void remove_region(struct region *region)
{
    size_t end = count_regions_up_to(region);
    memmove(regions + end - 1, regions + end, (region_count - end) * sizeof(struct region *));
    region_count--;
    memset(recent, 0, sizeof recent);
    resident_bytes -= whole_pages(region->touched_bytes);
    allocated_bytes -= region->live_blocks * region->block_bytes;
}

static bool is_full(const struct region *slab)
{
    return !slab->free_blocks && slab->touched_bytes + slab->block_bytes > slab->bytes;
}

static void open_slab(struct region *slab)
{
    struct region **first = &open_slabs[class_of(slab->block_bytes)];
    slab->previous = NULL;
    slab->next = *first;
    if (*first)
        (*first)->previous = slab;
    *first = slab;
}

static void close_slab(struct region *slab)
{
    if (slab->previous)
        slab->previous->next = slab->next;
    else
        open_slabs[class_of(slab->block_bytes)] = slab->next;
    if (slab->next)
        slab->next->previous = slab->previous;
}

static void *take_block(struct region *slab)
{
    void *block = slab->free_blocks;
    if (block) {
        slab->free_blocks = *(void **)block;
    } else {
        block = (char *)slab + slab->touched_bytes;
        resident_bytes -= whole_pages(slab->touched_bytes);
        slab->touched_bytes += slab->block_bytes;
        resident_bytes += whole_pages(slab->touched_bytes);
    }
    slab->live_blocks++;
    allocated_bytes += slab->block_bytes;
    if (is_full(slab))
        close_slab(slab);
    return block;
}

/* Returns whether the slab should be unmapped. The last open slab of a class stays although it is empty, or
 * else a block that is allocated and freed in a loop would cost two system calls each time. */
static bool return_block(struct region *slab, void *block)
{
    if (is_full(slab))
        open_slab(slab);
    *(void **)block = slab->free_blocks;
    slab->free_blocks = block;
    slab->live_blocks--;
    allocated_bytes -= slab->block_bytes;
    if (slab->live_blocks > 0 || (!slab->previous && !slab->next))
        return false;
    close_slab(slab);
    return true;
}

static void *out_of_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

/* Maps a region with this header, and returns its first block. */
static void *allocate_in_new_region(struct region header)
{
    struct region *region = pages_map(header.bytes);
    if (!region)
        return out_of_memory();
    if (header.is_slab) /* a huge page would make the untouched parts of many slabs resident */
        madvise(region, header.bytes, MADV_NOHUGEPAGE);
    *region = header;
    acquire_lock();
    if (!reserve_array_entry()) {
        release_lock();
        unmap(region);
        return out_of_memory();
    }
    add_region(region);
    if (region->is_slab) {
        open_slab(region);
        take_block(region);
    }
    release_lock();
    return (char *)region + HEADER_BYTES;
}

static struct region large_header(size_t block_bytes)
{
    size_t bytes = whole_pages(HEADER_BYTES + block_bytes);
    return (struct region){
        .bytes = bytes, .touched_bytes = bytes, .block_bytes = bytes - HEADER_BYTES, .live_blocks = 1};
}

void *allocator_malloc(size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return out_of_memory();
    if (bytes > MAX_SMALL_BYTES)
        return allocate_in_new_region(large_header(bytes));

    size_t size_class = class_of(bytes);
    acquire_lock();
    void *block = open_slabs[size_class] ? take_block(open_slabs[size_class]) : NULL;
    release_lock();
    if (block)
        return block;
    size_t block_bytes = bytes_of_class(size_class);
    return allocate_in_new_region((struct region){
        .bytes = max_u64(MIN_SLAB_BYTES, whole_pages(HEADER_BYTES + MIN_SLAB_BLOCKS * block_bytes)),
        .touched_bytes = HEADER_BYTES,
        .block_bytes = block_bytes,
        .is_slab = true,
    });
}

void *allocator_calloc(size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        return out_of_memory();
    void *block = allocator_malloc(bytes);
    if (block && bytes <= MAX_SMALL_BYTES) /* a new mapping is zeroed already */
        memset(block, 0, bytes);
    return block;
}

static struct region grown_header(size_t block_bytes)
{
    struct region header = large_header(block_bytes);
    header.has_grown = true;
    return header;
}

static void *remap(struct region *region, size_t block_bytes)
{
    struct region header = grown_header(block_bytes);
    acquire_lock();
    remove_region(region);
    moving_count++;
    release_lock();
    struct region *moved = pages_remap(region, region->bytes, header.bytes);
    if (moved)
        *moved = header;
    acquire_lock();
    moving_count--;
    add_region(moved ? moved : region);
    release_lock();
    return moved ? (char *)moved + HEADER_BYTES : out_of_memory();
}

static struct region *find_region(const void *block)
{
    acquire_lock();
    struct region *region = region_of(block);
    release_lock();
    return region;
}

void *allocator_realloc(void *block, size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return out_of_memory();
    struct region *region = find_region(block);
    if (!region->is_slab && bytes > MAX_SMALL_BYTES)
        return remap(region, bytes);
    if (region->is_slab && bytes <= region->block_bytes)
        return block;
    void *copy =
        bytes > MAX_SMALL_BYTES ? allocate_in_new_region(grown_header(bytes)) : allocator_malloc(bytes);
    if (!copy)
        return NULL;
    memcpy(copy, block, min_u64(bytes, region->block_bytes));
    allocator_free(block);
    return copy;
}

bool allocator_free(void *block)
{
    acquire_lock();
    struct region *region = region_of(block);
    bool is_unused = region && (!region->is_slab || return_block(region, block));
    if (is_unused)
        remove_region(region);
    release_lock();
    if (is_unused)
        unmap(region);
    return region != NULL;
}

bool allocator_owns(const void *block)
{
    return find_region(block) != NULL;
}

void allocator_trim(void)
{
    for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++) {
        acquire_lock();
        struct region *slab = open_slabs[size_class];
        while (slab && slab->live_blocks > 0)
            slab = slab->next;
        if (slab) {
            close_slab(slab);
            remove_region(slab);
        }
        release_lock();
        if (slab)
            unmap(slab);
    }
}

size_t allocator_resident_bytes(void)
{
    acquire_lock();
    size_t bytes = resident_bytes + array_bytes;
    release_lock();
    return bytes;
}

size_t allocator_untouched_bytes(void)
{
    size_t untouched_bytes = 0;
    for (size_t index = 0;; index++) {
        acquire_lock();
        struct region *region = index < region_count ? regions[index] : NULL;
        size_t bytes = region && !region->is_slab && !region->has_grown ? region->bytes : 0;
        release_lock();
        if (!region)
            return untouched_bytes;
        untouched_bytes += pages_untouched_bytes(region, bytes);
    }
}
