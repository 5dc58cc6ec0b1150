#include "cli/cmd/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/minmax.h"
#include "cli/util/util.h"

#define ENTER_ALTERNATE "\033[?1049h"
#define LEAVE_ALTERNATE "\033[?1049l"
#define CLEAR_LINE "\033[2K"
#define CLEAR_BELOW "\033[J"
/* Wrapping and the cursor are off only while we draw, so that SIGKILL leaves a terminal that can be used. */
#define BEGIN_DRAWING "\033[?25l\033[?7l\033[H"
#define END_DRAWING "\033[?7h\033[?25h"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

/* A job in the background would be stopped if it read from the terminal or set its modes. */
static bool is_in_foreground(int terminal)
{
    pid_t foreground = tcgetpgrp(terminal); /* fails unless this is our controlling terminal */
    return foreground <= 0 || foreground == getpgrp();
}

static void stop_reading_keys(struct screen *screen)
{
    if (!screen->reads_keys)
        return;
    epoll_ctl(screen->events, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
    tcsetattr(STDIN_FILENO, TCSANOW, &screen->earlier_modes);
    screen->reads_keys = false;
}

static void show(struct screen *screen)
{
    if (!screen->reads_keys && is_in_foreground(STDIN_FILENO) &&
        tcgetattr(STDIN_FILENO, &screen->earlier_modes) == 0) {
        screen->reads_keys = true;
        epoll_ctl(screen->events, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){.events = EPOLLIN});
    }
    if (screen->reads_keys) { /* also after SIGSTOP, when the shell has set its own modes */
        struct termios modes = screen->earlier_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 0;
        modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    if (!screen->is_shown)
        fputs(ENTER_ALTERNATE, stdout);
    fflush(stdout);
    screen->is_shown = true;
}

static void hide(struct screen *screen)
{
    if (screen->is_shown)
        fputs(LEAVE_ALTERNATE, stdout);
    fflush(stdout);
    screen->is_shown = false;
    stop_reading_keys(screen);
}

/* Like other programs that take the whole screen, one in the background waits until it is in the foreground.
 */
static void await_foreground(void)
{
    if (!is_in_foreground(STDOUT_FILENO))
        raise(SIGTTOU);
}

bool screen_open(struct screen *screen)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGWINCH);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGCONT);
    *screen = (struct screen){.events = epoll_create1(EPOLL_CLOEXEC),
                              .signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (screen->events < 0 || screen->signals < 0 ||
        epoll_ctl(screen->events, EPOLL_CTL_ADD, screen->signals, &(struct epoll_event){.events = EPOLLIN}) !=
            0) {
        screen_close(screen);
        return false;
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IOFBF, 0); /* a frame in one write does not flicker */
    await_foreground();
    show(screen);
    return true;
}

void screen_close(struct screen *screen)
{
    int cause = errno;
    hide(screen);
    close_file(&screen->events);
    close_file(&screen->signals);
    errno = cause;
}

struct terminal screen_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    struct terminal terminal = terminal_of_file(STDOUT_FILENO);
    terminal.columns = max_u64(size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS, MIN_TERMINAL_COLUMNS);
    terminal.rows = size.ws_row > 0 ? size.ws_row : USUAL_ROWS;
    return terminal;
}

void screen_draw(const char *text)
{
    size_t rows = screen_size().rows;
    fputs(BEGIN_DRAWING, stdout);
    size_t row = 0;
    for (; *text && row < rows; row++) {
        int length = (int)strcspn(text, "\n");
        printf("%s" CLEAR_LINE "%.*s", row > 0 ? "\r\n" : "", length, text);
        text += length + (text[length] == '\n');
    }
    if (row < rows)
        fputs("\r\n" CLEAR_BELOW, stdout);
    fputs(END_DRAWING, stdout);
    fflush(stdout);
}

static void suspend(struct screen *screen)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    hide(screen);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL); /* stops here */
    sigprocmask(SIG_BLOCK, &stop, NULL);
}

static enum screen_event take_keys(struct screen *screen)
{
    char keys[64];
    ssize_t count = screen->reads_keys ? read(STDIN_FILENO, keys, sizeof keys) : 0;
    if (count > 0)
        return memchr(keys, 'q', (size_t)count) ? SCREEN_QUIT : SCREEN_UNCHANGED;
    struct pollfd input = {.fd = STDIN_FILENO};
    bool has_hung_up = poll(&input, 1, 0) > 0;
    return has_hung_up ? SCREEN_QUIT : SCREEN_UNCHANGED;
}

enum screen_event screen_take_event(struct screen *screen)
{
    struct signalfd_siginfo signal;
    if (read(screen->signals, &signal, sizeof signal) != sizeof signal)
        return take_keys(screen);
    if (signal.ssi_signo == SIGTSTP)
        suspend(screen);
    if (signal.ssi_signo != SIGWINCH) {
        await_foreground();
        show(screen);
    }
    return SCREEN_NEEDS_DRAWING;
}
