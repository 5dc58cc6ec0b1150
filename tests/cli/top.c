/* `wallprof top`, on a terminal and in a pipe. */
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "tests/cli/command.h"

#define FRAME_START "\033[H"
#define FRAME_END "\033[?25h"
#define LEAVE_ALTERNATE "\033[?1049l"

struct window {
    pid_t pid;
    int master, slave;
};

static struct window open_top(const struct jvm *jvm, struct winsize size)
{
    char *line = text_of("exec env COLUMNS=200 TERM=xterm %s top %d --refresh 100ms --last 1s",
                         command_path(), jvm->child.pid);
    struct window window;
    ck_assert_int_eq(openpty(&window.master, &window.slave, NULL, NULL, &size), 0);
    window.pid = fork();
    ck_assert_int_ge(window.pid, 0);
    if (window.pid == 0) {
        close(window.master);
        login_tty(window.slave);
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    return window;
}

/* Returns what was printed, up to and with end. */
static char *read_until(const struct window *window, const char *end)
{
    static char text[65536];
    size_t length = 0;
    while (length < strlen(end) || memcmp(text + length - strlen(end), end, strlen(end)) != 0) {
        ck_assert_uint_lt(length, sizeof text - 1);
        ck_assert_int_eq(read(window->master, text + length++, 1), 1);
    }
    text[length] = '\0';
    return text;
}

static char *next_summary(const struct window *window)
{
    for (;;) {
        read_until(window, FRAME_START);
        char *frame = read_until(window, FRAME_END);
        if (strstr(frame, "POOL"))
            return frame;
    }
}

/* Of ASCII text, without its escape sequences. */
static struct winsize size_of(const char *frame)
{
    struct winsize size = {.ws_row = 1};
    unsigned short columns = 0;
    for (; *frame; frame++) {
        if (*frame == '\033')
            frame += strcspn(frame, "mKJh");
        else if (*frame == '\n')
            size.ws_row++;
        else
            columns = *frame == '\r' ? 0 : (unsigned short)(columns + 1);
        size.ws_col = columns > size.ws_col ? columns : size.ws_col;
    }
    return size;
}

static bool echoes(const struct window *window)
{
    struct termios modes;
    ck_assert_int_eq(tcgetattr(window->slave, &modes), 0);
    return (modes.c_lflag & (ECHO | ICANON)) == (ECHO | ICANON);
}

static int wait_for_exit(const struct window *window)
{
    int status = 0;
    waitpid(window->pid, &status, 0);
    close(window->master);
    close(window->slave);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void await_idle(const struct jvm *jvm)
{
    while (strcmp(wallprof(0, "status %d", jvm->child.pid).out, "state: idle\n") != 0)
        let_time_pass(20 * NS_PER_MS);
}

START_TEST(it_fits_the_window_follows_its_size_and_gives_it_back)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    jvm_call(jvm, "Queues.startStuck");
    struct window window = open_top(jvm, (struct winsize){.ws_row = 18, .ws_col = 70});
    char *frame = next_summary(&window);
    ck_assert_int_le(size_of(frame).ws_row, 18);
    ck_assert_int_le(size_of(frame).ws_col, 70);
    expect_in(frame, "SHARE  THREADS"); /* the pools have made room for the causes */
    ck_assert(!echoes(&window));

    ioctl(window.master, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 120});
    struct winsize size = {0};
    while (size.ws_row <= 18 || size.ws_col <= 70)
        size = size_of(next_summary(&window));
    ck_assert_int_le(size.ws_row, 50);
    ck_assert_int_le(size.ws_col, 120);

    ck_assert_int_eq(write(window.master, _i == 0 ? "q" : "\003", 1), 1);
    read_until(&window, LEAVE_ALTERNATE);
    read_until(&window, "POOL"); /* the last summary, which comes after the modes are restored */
    ck_assert(echoes(&window));
    ck_assert_int_eq(wait_for_exit(&window), 0);
    await_idle(jvm);
    jvm_finish(jvm);
}
END_TEST

START_TEST(it_leaves_nothing_in_the_jvm_when_it_is_killed_and_ends_with_the_jvm)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct window window = open_top(jvm, (struct winsize){.ws_row = 24, .ws_col = 80});
    next_summary(&window);
    kill(window.pid, SIGKILL);
    wait_for_exit(&window);
    await_idle(jvm);

    window = open_top(jvm, (struct winsize){.ws_row = 24, .ws_col = 80});
    next_summary(&window);
    jvm_finish(jvm);
    read_until(&window, LEAVE_ALTERNATE);
    read_until(&window, "has exited");
    ck_assert(echoes(&window));
    ck_assert_int_eq(wait_for_exit(&window), 5);
    expect_not_in(run("ls"), ".pb.gz");
}
END_TEST

START_TEST(a_pipe_gets_one_summary_after_another_from_one_attach)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    int pid = jvm->child.pid;
    refused(2, "100ms or more", "top %d --refresh 10ms", pid);
    refused(2, "top does not take --format", "top %d --format json", pid);
    struct outcome outcome = wallprof(0, "top %d --filter ^worker --last 200ms -d 300ms", pid);
    expect_in(outcome.out, "worker-*");
    expect_not_in(outcome.out, "\033");

    struct child top =
        child_start(text_of("%s top %d --filter ^worker --last 100ms 2>&1", command_path(), pid));
    await_line(&top, "recording 3 of ");
    run("mv /tmp/.java_pid%d /tmp/.java_pid%d.away", pid, pid); /* no further attach could succeed */
    for (int i = 0; i < 3; i++)
        await_line(&top, "3 of ");
    run("mv /tmp/.java_pid%d.away /tmp/.java_pid%d", pid, pid);
    kill(top.pid, SIGTERM);
    ended(&top, 0);
    expect_in(outcome_of("sh -c \"%s top %d --last 100ms | head -1\"", command_path(), pid).out, " UTC\n");
    await_idle(jvm);
    jvm_finish(jvm);
}
END_TEST

Suite *top_suite(void)
{
    Suite *suite = suite_create("top");
    add_loop_test(suite, it_fits_the_window_follows_its_size_and_gives_it_back, 2);
    add_test(suite, it_leaves_nothing_in_the_jvm_when_it_is_killed_and_ends_with_the_jvm);
    add_test(suite, a_pipe_gets_one_summary_after_another_from_one_attach);
    return suite;
}
