/* Debian's libevent calls two functions that came with glibc 2.36. cli/build.mk sends the calls here, so that
 * the command links with an older one. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

void random_bytes(void *bytes, size_t length) __asm__("__wrap_arc4random_buf");
uint32_t random_word(void) __asm__("__wrap_arc4random");

/* Like the original, it has no way to fail but to abort. */
void random_bytes(void *bytes, size_t length)
{
    int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, bytes, length) != (ssize_t)length)
        abort();
    close(file);
}

uint32_t random_word(void)
{
    uint32_t word = 0;
    random_bytes(&word, sizeof word);
    return word;
}
