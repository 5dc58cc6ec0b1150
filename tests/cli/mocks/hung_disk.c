/* For LD_PRELOAD: rename hangs while the working folder has a file "hang", and makes a file "hung" to say so.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int hanging_rename(const char *from, const char *to) __asm__("rename") __attribute__((visibility("default")));

int hanging_rename(const char *from, const char *to)
{
    while (access("hang", F_OK) == 0) {
        close(open("hung", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        usleep(10000);
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
