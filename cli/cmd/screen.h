/* The terminal on stdout, for a command that redraws all of it. It is given back as it was when the command
 * is suspended or ends. */
#pragma once

#include <termios.h>

#include "output/text/terminal.h"

struct screen {
    int events;  /* can be read when screen_take_event has something to do */
    int signals; /* a signalfd for SIGWINCH, SIGTSTP and SIGCONT */
    bool is_shown;
    bool reads_keys;
    struct termios earlier_modes; /* of stdin, if reads_keys */
};

/* Switches to the terminal's alternate screen. Call signals_block first. False, with errno set, on failure.
 */
bool screen_open(struct screen *screen);
void screen_close(struct screen *screen);

/* The present size, whatever COLUMNS says. */
struct terminal screen_size(void);

/* Replaces the screen's contents with the text, and leaves out what does not fit. The text must be safe to
 * print.
 */
void screen_draw(const char *text);

enum screen_event { SCREEN_UNCHANGED, SCREEN_NEEDS_DRAWING, SCREEN_QUIT };

/* Handles a key or a signal. After Ctrl-Z it returns when the command goes on. */
enum screen_event screen_take_event(struct screen *screen);
