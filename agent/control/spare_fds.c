#include "agent/control/spare_fds.h"

#include <fcntl.h>
#include <unistd.h>

enum { SPARE_FDS = 2 };

static int fds[SPARE_FDS] = {-1, -1};

void spare_fds_reserve(void)
{
    for (int i = 0; i < SPARE_FDS; i++)
        if (fds[i] < 0)
            fds[i] = open("/", O_PATH | O_CLOEXEC);
}

void spare_fds_release(void)
{
    for (int i = 0; i < SPARE_FDS; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        fds[i] = -1;
    }
}
