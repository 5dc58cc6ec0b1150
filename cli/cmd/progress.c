#include "cli/cmd/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/util/util.h"
#include "output/text/terminal.h"

#define CLEAR_LINE "\r\033[K"
#define FULL_BAR "##########"

/* A job in the background must not write over the shell's prompt. */
static bool shows_progress(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO); /* fails unless this is our controlling terminal */
    return terminal_takes_escapes(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

int64_t progress_show(int64_t start_ns, int64_t duration_ns)
{
    int64_t seconds = (monotonic_ns() - start_ns) / NS_PER_S;
    if (shows_progress()) {
        const int bar_columns = sizeof FULL_BAR - 1;
        double length_s = (double)duration_ns / NS_PER_S;
        char *line =
            text_new("wallprof: [%-*.*s] %lld of %g s; Ctrl-C ends early and keeps the profile", bar_columns,
                     (int)(bar_columns * (double)seconds / length_s), FULL_BAR, (long long)seconds, length_s);
        /* A line that fills the terminal's width would wrap, and could then not be replaced. */
        int room = (int)terminal_of_file(STDERR_FILENO).columns - 1;
        if ((int)strlen(line) > room)
            line[strcspn(line, ";")] = '\0'; /* the hint is shown whole or not at all */
        fprintf(stderr, CLEAR_LINE "%.*s", room, line);
        free(line);
    }
    return start_ns + (seconds + 1) * NS_PER_S;
}

void progress_clear(void)
{
    if (shows_progress())
        fputs(CLEAR_LINE, stderr);
}
