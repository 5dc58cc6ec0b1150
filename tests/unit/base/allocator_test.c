/* The agent's allocator, and its sort. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/memory/allocator.h"
#include "base/memory/pages.h"
#include "base/memory/sort.h"
#include "base/minmax.h"
#include "tests/unit/support/fixtures.h"

enum { BLOCKS = 500, THREADS = 4 };

static bool is_filled(const unsigned char *block, size_t bytes, unsigned char fill)
{
    return bytes == 0 || (block[0] == fill && memcmp(block, block + 1, bytes - 1) == 0);
}

/* Allocates, resizes and frees at random. Returns non-NULL if a block was misaligned or lost its contents. */
static void *churn(void *seed)
{
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    bool sound = true;
    for (uint64_t step = 0; step < 10000; step++) {
        uint64_t random = random_at(*(const uint64_t *)seed, step);
        size_t i = random % BLOCKS;
        size_t size = (random >> 32) % ((size_t)1 << (random >> 16) % 18);
        if (blocks[i] && step % 2) {
            blocks[i] = allocator_realloc(blocks[i], size);
            sound &= is_filled(blocks[i], min_u64(size, sizes[i]), (unsigned char)i);
        } else {
            sound &= is_filled(blocks[i], sizes[i], (unsigned char)i);
            allocator_free(blocks[i]);
            blocks[i] = allocator_calloc(size, 1);
            sound &= is_filled(blocks[i], size, 0);
        }
        sound &= (uintptr_t)blocks[i] % 16 == 0;
        sizes[i] = size;
        memset(blocks[i], (int)i, size);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        allocator_free(blocks[i]);
    return sound ? NULL : seed;
}

START_TEST(blocks_keep_their_contents_and_all_memory_goes_back)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {11, 22, 33, 44};
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, churn, &seeds[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        ck_assert_ptr_null(failure);
    }
    allocator_trim();
    ck_assert_uint_le(allocator_resident_bytes(), 4 * page_bytes()); /* the array of regions */
}
END_TEST

START_TEST(a_freed_block_is_unmapped)
{
    size_t bytes = _i ? 1 << 20 : 100;
    char *block = allocator_malloc(bytes);
    char *page = block - (uintptr_t)block % page_bytes();
    unsigned char is_resident;
    ck_assert_uint_ge(allocator_resident_bytes(), bytes);
    ck_assert_int_eq(mincore(page, page_bytes(), &is_resident), 0);
    ck_assert(allocator_free(block));
    allocator_trim();
    int result = mincore(page, page_bytes(), &is_resident);
    ck_assert_int_eq(result, -1);
}
END_TEST

START_TEST(a_block_of_libc_is_left_alone)
{
    void *ours = allocator_malloc(100);
    void *theirs = malloc(100);
    ck_assert(allocator_owns(ours));
    ck_assert(!allocator_owns(theirs));
    ck_assert(!allocator_free(theirs));
    free(theirs);
    allocator_free(ours);
}
END_TEST

START_TEST(a_size_that_cannot_be_had_fails)
{
    ck_assert_ptr_null(allocator_malloc(SIZE_MAX));
    ck_assert_ptr_null(allocator_calloc(SIZE_MAX / 2 + 2, 2));
    char *block = allocator_calloc(1 << 20, 1);
    ck_assert_ptr_null(allocator_realloc(block, (size_t)1 << 60));
    ck_assert(allocator_free(block));
}
END_TEST

enum { ITEM_BYTES = 7 };

static int compare_items(const void *left, const void *right)
{
    return memcmp(left, right, ITEM_BYTES);
}

static int compare_and_count(const void *left, const void *right, void *count)
{
    ++*(size_t *)count;
    return compare_items(left, right);
}

/* Random, all equal, rising and falling. */
START_TEST(sorting_agrees_with_qsort)
{
    enum { COUNT = 5000 };
    static unsigned char ours[COUNT][ITEM_BYTES];
    static unsigned char theirs[COUNT][ITEM_BYTES];
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t values[] = {random_at(1, i), 0, i, COUNT - i};
        uint64_t big_endian = __builtin_bswap64(values[_i] << 8);
        memcpy(ours[i], &big_endian, ITEM_BYTES);
    }
    memcpy(theirs, ours, sizeof ours);
    size_t comparisons = 0;
    sort_in_place(ours, COUNT, ITEM_BYTES, compare_and_count, &comparisons);
    qsort(theirs, COUNT, ITEM_BYTES, compare_items);
    ck_assert(memcmp(ours, theirs, sizeof ours) == 0);
    ck_assert_uint_lt(comparisons, (size_t)30 * COUNT);
}
END_TEST

static Suite *allocator_suite(void)
{
    TCase *tests = tcase_create("allocator");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, blocks_keep_their_contents_and_all_memory_goes_back);
    tcase_add_loop_test(tests, a_freed_block_is_unmapped, 0, 2);
    tcase_add_test(tests, a_block_of_libc_is_left_alone);
    tcase_add_test(tests, a_size_that_cannot_be_had_fails);
    tcase_add_loop_test(tests, sorting_agrees_with_qsort, 0, 4);
    Suite *suite = suite_create("allocator");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(allocator_suite);
}
