/* Unwind tables: .eh_frame_hdr, and .eh_frame after it. The code lies just before them. */
#include <string.h>

#include "jvmti/os/eh_frame.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    image_load(data, size);
    for (uintptr_t pc = IMAGE_ADDRESS - 1024; pc < IMAGE_ADDRESS; pc += 29) {
        struct unwind_rule rule = {.function = 1};
        if (eh_frame_rule(IMAGE_ADDRESS, pc, &rule))
            require(rule.base <= BASE_UNKNOWN && rule.lowest_offset <= 0, "a rule is in range");
        else
            require(rule.function == 1, "a failure leaves the rule alone");
    }
    return 0;
}
