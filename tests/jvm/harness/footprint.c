#include "tests/jvm/harness/footprint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const NAMES[RESOURCE_COUNT] = {"malloc", "resident", "heap", "code", "files", "threads"};

/* Reads the counter of base/memory/allocator.c from the JVM's memory, as a debugger would. */
int64_t agent_allocated_bytes(const struct jvm *jvm)
{
    const char *mapping =
        run("awk -v path=\"$(realpath '%s')\" 'index($0, path)' /proc/%d/maps", jvm->library, jvm->child.pid);
    if (!*mapping)
        return 0;
    const char *symbol = run("nm '%s' | grep ' allocated_bytes$'", jvm->library);
    off_t address = (off_t)(strtoull(mapping, NULL, 16) + strtoull(symbol, NULL, 16));
    int memory = open(text_of("/proc/%d/mem", jvm->child.pid), O_RDONLY | O_CLOEXEC);
    int64_t bytes = 0;
    ck_assert_int_eq(pread(memory, &bytes, sizeof bytes, address), sizeof bytes);
    close(memory);
    transcribe("the agent has allocated %" PRId64 " bytes", bytes);
    return bytes;
}

static void measure(struct jvm *jvm, int64_t sizes[RESOURCE_COUNT])
{
    const char *cursor = jvm_call(jvm, "Footprint.measure");
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        sizes[resource] = next_number(&cursor);
    sizes[MALLOC_BYTES] += agent_allocated_bytes(jvm);
}

/* A thread that has been told to end may wait a while for a core. One that has leaked stays. */
static void measure_once_threads_have_ended(struct jvm *jvm, int64_t threads_before,
                                            int64_t sizes[RESOURCE_COUNT])
{
    measure(jvm, sizes);
    for (int i = 0; i < 10 && sizes[THREADS] > threads_before; i++) {
        let_time_pass(100 * NS_PER_MS);
        measure(jvm, sizes);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

static int64_t median_growth(int64_t sizes[LEAK_ROUNDS + 1][RESOURCE_COUNT], int resource)
{
    int64_t growths[LEAK_ROUNDS];
    for (int i = 0; i < LEAK_ROUNDS; i++)
        growths[i] = sizes[i + 1][resource] - sizes[i][resource];
    qsort(growths, LEAK_ROUNDS, sizeof growths[0], compare_numbers);
    return growths[LEAK_ROUNDS / 2];
}

void expect_flat(struct jvm *jvm, void (*round)(struct jvm *jvm), const int64_t allowed[RESOURCE_COUNT])
{
    int64_t sizes[LEAK_ROUNDS + 1][RESOURCE_COUNT];
    measure(jvm, sizes[0]); /* loads the classes that measure */
    measure(jvm, sizes[0]);
    for (int i = 1; i <= LEAK_ROUNDS; i++) {
        round(jvm);
        measure_once_threads_have_ended(jvm, sizes[i - 1][THREADS], sizes[i]);
    }

    printf("  growth in a round of %s:", tcase_name());
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        printf(" %s %+" PRId64, NAMES[resource], median_growth(sizes, resource));
    putchar('\n');
    fflush(stdout);
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        ck_assert_msg(median_growth(sizes, resource) <= allowed[resource],
                      "%s grows by more than %" PRId64 " a round", NAMES[resource], allowed[resource]);
}
