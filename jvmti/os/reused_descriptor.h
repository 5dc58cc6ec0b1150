/* Tells whether a descriptor has been closed under a blocked system call, and its number reused. The call
 * goes on with the old file, which the kernel does not show. So we look for signs that the call cannot be
 * waiting for the file that has the number now. Any thread may call these functions. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum descriptor_use { USE_READ, USE_WRITE, USE_ACCEPT, USE_POLL, USE_OTHER };

struct descriptor_wait {
    pid_t tid;
    int fd;
    enum descriptor_use use;
    short events; /* those of poll(2) that would end the wait; 0 for USE_OTHER */
};

/* A wait on one of these can last for ever, and so outlive its descriptor. */
bool descriptor_is_socket_or_pipe(int fd);

/* Whether the descriptor is of another kind than the thread waits for, or would not keep it waiting.
 * is_device says that its path is in /dev. */
bool descriptor_contradicts_wait(const struct descriptor_wait *wait, bool is_device);

/* Whether it is a TCP connection that was made, or got data, after the reader last ran. */
bool descriptor_is_newer_than_wait(const struct descriptor_wait *wait);
