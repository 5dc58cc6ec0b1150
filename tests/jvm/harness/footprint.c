#include "tests/jvm/harness/footprint.h"

#include <inttypes.h>

struct footprint footprint_of(struct jvm *jvm)
{
    const char *cursor = jvm_call(jvm, "Footprint.measure");
    struct footprint footprint;
    footprint.malloc_bytes = next_number(&cursor);
    footprint.resident_bytes = next_number(&cursor);
    footprint.heap_bytes = next_number(&cursor);
    footprint.code_bytes = next_number(&cursor);
    footprint.files = next_number(&cursor);
    footprint.threads = next_number(&cursor);
    return footprint;
}

void expect_flat(struct jvm *jvm, struct footprint before, struct footprint allowed)
{
    struct footprint now = footprint_of(jvm);
    printf("  %s: malloc %+" PRId64 ", resident %+" PRId64 ", heap %+" PRId64 ", code %+" PRId64 " bytes\n",
           tcase_name(), now.malloc_bytes - before.malloc_bytes, now.resident_bytes - before.resident_bytes,
           now.heap_bytes - before.heap_bytes, now.code_bytes - before.code_bytes);
    fflush(stdout);
    ck_assert_int_le(now.malloc_bytes - before.malloc_bytes, allowed.malloc_bytes);
    ck_assert_int_le(now.resident_bytes - before.resident_bytes, allowed.resident_bytes);
    ck_assert_int_le(now.heap_bytes - before.heap_bytes, allowed.heap_bytes);
    ck_assert_int_le(now.code_bytes - before.code_bytes, allowed.code_bytes);
    ck_assert_int_le(now.files - before.files, allowed.files);
    ck_assert_int_le(now.threads - before.threads, allowed.threads);
}
