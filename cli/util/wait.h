/* Waits for descriptors, signals and a deadline at once. The command blocks signals and reads them from a
 * signalfd, so that no signal ends it before it has cleaned up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each set includes the one before it. */
enum signal_set {
    SIGNALS_TERMINATION, /* SIGINT, SIGTERM, SIGQUIT, and SIGHUP unless it is ignored */
    SIGNALS_WITH_CHILD,  /* also SIGCHLD */
    SIGNALS_WITH_USER,   /* also SIGUSR1 and SIGUSR2, to forward them to a launched JVM */
};

/* Blocks the signals, so that wait_for reports them. Also blocks SIGPIPE and SIGXFSZ, which makes the write
 * that would raise them fail instead. Returns the signalfd, for a caller with an event loop of its own. If
 * there can be none, returns -1 and blocks nothing. */
int signals_block(enum signal_set set);

/* Restores the signal mask from before signals_block. */
void signals_unblock(void);

/* Why a wait ended. If there is neither a file nor a signal, the deadline has passed. */
struct wakeup {
    int file;           /* the descriptor that can be read, or -1 */
    int signal;         /* 0 if there was none */
    bool from_terminal; /* the terminal sent the signal, so the whole process group got it */
    bool is_repeat;     /* another signal came less than a second before; timeout(1) sends two at once */
};

/* Either descriptor may be -1. If both can be read, reports the first. The deadline is on the monotonic
 * clock, and may be INT64_MAX. */
struct wakeup wait_for(int first, int second, int64_t deadline_ns);

/* Sleeps for a few milliseconds. Returns false if a signal came. */
bool wait_briefly(void);

/* The latest signal that a wait has reported, or 0. */
int last_signal(void);
