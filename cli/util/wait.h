/* Waits for files, signals and time at once. Signals are held, so that none ends the command before it has
 * cleaned up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Holds the signals that ask a program to end and, for a parent, all that it passes on and SIGCHLD. */
void signals_hold(bool as_parent);

/* Puts back the signal mask that the command began with. */
void signals_release(void);

struct wake {
    int file;           /* the one that can be read, or -1 */
    int signal;         /* or 0; with neither, the time is up */
    bool from_terminal; /* so the whole process group got the signal */
    bool is_repeat;     /* another came less than a second before; timeout(1) sends two at once */
};

/* Either file may be -1; the first is preferred. The deadline is monotonic, and may be INT64_MAX. */
struct wake wait_for(int first, int second, int64_t deadline_ns);

/* Sleeps for a few milliseconds. False if a signal came. */
bool wait_a_moment(void);

/* The latest signal that a wait has taken, or 0. */
int last_signal(void);
