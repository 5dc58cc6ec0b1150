/* The numbers of system calls that are newer than the headers of glibc 2.17. */
#pragma once

#include <sys/syscall.h>

/* From Linux 5.1 on, a new call has the same number on all processors. */
#ifdef __x86_64__
#define BY_PROCESSOR(x86_64, aarch64) (x86_64)
#else
#define BY_PROCESSOR(x86_64, aarch64) (aarch64)
#endif

#ifndef SYS_sched_setattr
#define SYS_sched_setattr BY_PROCESSOR(314, 274)
#define SYS_sched_getattr BY_PROCESSOR(315, 275)
#endif
#ifndef SYS_memfd_create
#define SYS_memfd_create BY_PROCESSOR(319, 279)
#endif
#ifndef SYS_io_pgetevents
#define SYS_io_pgetevents BY_PROCESSOR(333, 292)
#endif
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
