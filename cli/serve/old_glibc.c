/* Debian's libevent calls two functions that came with glibc 2.36. cli/build.mk sends the calls here, so that
 * the command links with an older one. */
#include <stdint.h>
#include <stdlib.h>

#include "cli/util/util.h"

void random_bytes(void *bytes, size_t length) __asm__("__wrap_arc4random_buf");
uint32_t random_word(void) __asm__("__wrap_arc4random");

/* Aborts on failure, as arc4random_buf does. */
void random_bytes(void *bytes, size_t length)
{
    if (!read_random(bytes, length))
        abort();
}

uint32_t random_word(void)
{
    uint32_t word = 0;
    random_bytes(&word, sizeof word);
    return word;
}
