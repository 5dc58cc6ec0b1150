#include "tests/unit/agent/fakes/control_fixture.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "input/read.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/agent/fakes/fake_process.h"
#include "tests/unit/support/fixtures.h"

static char reply[8192];
static size_t allowed_fds;
static bool has_exited;

/* Leaves text empty if the file cannot be read. Allocates nothing through the wrapped malloc. */
static void read_into(char *text, size_t size, const char *path)
{
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, size - 1, file) : 0;
    text[length] = '\0';
    if (file)
        fclose(file);
}

static size_t count_fds(void)
{
    glob_t found = {0};
    glob("/proc/self/fd/*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static bool has_agent_thread(void)
{
    glob_t found = {0};
    glob("/proc/self/task/*/comm", 0, NULL, &found);
    bool has_one = false;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[32];
        read_into(name, sizeof name, found.gl_pathv[i]);
        has_one |= strncmp(name, "wallprof", strlen("wallprof")) == 0;
    }
    globfree(&found);
    return has_one;
}

void await_no_agent_threads(void)
{
    while (has_agent_thread())
        usleep(1000);
}

void control_fixture_open(void)
{
    struct error err;
    enter_scratch_directory();
    allowed_fds = count_fds();
    ck_assert(log_open("log", &err));
    /* Java's threads have even ids. */
    const char *const names[] = {"in-1", "in-2", "out-1"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        int thread = 2 * (i + 1);
        fake_threads[thread].activity = JVM_IN_NATIVE;
        fake_move(thread, i + 1);
        fake_name(thread, names[i]);
    }
}

void control_fixture_close(void)
{
    if (!has_exited) {
        ck_assert(attach_with("status"));
        ck_assert_str_eq(reply, "state: idle\n");
        await_no_agent_threads();
        ck_assert(log_open(NULL, &(struct error){0}));
        ck_assert_uint_eq(count_fds(), allowed_fds);
    }
    leave_scratch_directory();
}

void allow_open_fds(size_t count)
{
    allowed_fds += count;
}

void exit_jvm(void)
{
    has_exited = true;
    fake_send_exiting();
}

bool attach_with(const char *options)
{
    char text[256];
    snprintf(text, sizeof text, "%s,reply=reply", options);
    unlink("reply");
    int result = Agent_OnAttach(NULL, text, NULL);
    read_into(reply, sizeof reply, "reply");
    return result == 0;
}

const char *last_reply(void)
{
    return reply;
}

void expect_done(const char *options, const char *part)
{
    bool done = attach_with(options);
    ck_assert_msg(done, "%s: %.1000s", options, reply);
    assert_contains(reply, part);
}

void expect_refused(const char *options, const char *part)
{
    bool done = attach_with(options);
    ck_assert_msg(!done, "%s was accepted", options);
    assert_contains(reply, part);
}

void record_for_ms(int ms)
{
    usleep((useconds_t)(ms + 3) * 1000); /* the first and the last tick are jittered */
}

void await_text(const char *path, const char *part)
{
    char text[8192];
    for (read_into(text, sizeof text, path); !strstr(text, part); read_into(text, sizeof text, path))
        usleep(1000);
}

int64_t expect_whole_profile_ms(struct profile *profile, uint64_t threads)
{
    struct profile_times times = profile_times(profile);
    ck_assert_uint_eq(profile_totals(profile).ticks,
                      threads * (uint64_t)(times.duration_ns / times.interval_ns));
    profile_free(profile);
    return times.duration_ns / NS_PER_MS;
}

int64_t expect_whole_file_ms(const char *path, uint64_t threads)
{
    struct error err = {{0}};
    struct profile *profile = profile_read(path, NS_PER_MS, &err);
    ck_assert_msg(profile, "%s", err.message);
    return expect_whole_profile_ms(profile, threads);
}
