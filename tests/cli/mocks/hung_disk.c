/* For LD_PRELOAD: rename and link hang while the working folder has a file "hang", and make a file "hung" to
 * say so. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int hanging_rename(const char *from, const char *to) __asm__("rename") __attribute__((visibility("default")));
int hanging_link(const char *from, const char *to) __asm__("link") __attribute__((visibility("default")));

static void hang(void)
{
    while (access("hang", F_OK) == 0) {
        close(open("hung", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        usleep(10000);
    }
}

int hanging_rename(const char *from, const char *to)
{
    hang();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int hanging_link(const char *from, const char *to)
{
    hang();
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}
