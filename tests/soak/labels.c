#include "tests/soak/labels.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "input/read.h"
#include "profile/pause_figures.h"
#include "profile/time/figures.h"
#include "tests/jvm/harness/child.h"
#include "tests/soak/verdicts.h"

/* The only deadlocks are those of Hangs.lockCycles. */
static bool is_deadlocked(const char *thread, const char *owner)
{
    static const char *const WAITS[][2] = {
        {"h-monitor-1", "out-monitor"},
        {"out-monitor", "h-monitor-1"},
        {"out-pair-1", "out-pair-2"},
        {"out-pair-2", "out-pair-1"},
        {"h-lock-1", "h-lock-2"},
        {"h-lock-2", "h-lock-3"},
        {"h-lock-3", "h-lock-1"},
        {"out-unrelated-1", "out-unrelated-2"},
        {"out-unrelated-2", "out-unrelated-1"},
    };
    for (int i = 0; i < COUNT_OF(WAITS) && owner; i++) {
        if (strcmp(thread, WAITS[i][0]) == 0 && strcmp(owner, WAITS[i][1]) == 0)
            return true;
    }
    return false;
}

static void judge_hang(const struct profile *profile, const struct hang *hang)
{
    for (const struct hang_row *row = hang->rows; row < hang->rows + hang->row_count; row++) {
        const char *stack = stack_text(profile, row->stack);
        bool is_right = is_deadlocked(row->thread, row->owner);
        if (hang->kind == HANG_STUCK) /* a job that is under way never stays for long */
            is_right = !strstr(stack, ";Colours.begin;") && !strstr(stack, ";TimedRequests.handle;");
        verdict(JUDGED_HANGS, is_right, "%s is %s for %" PRId64 " ticks, with the owner %s, in %s",
                row->thread, hang->kind == HANG_STUCK ? "stuck" : "deadlocked", hang_ticks(hang),
                row->owner ? row->owner : "[none]", stack);
    }
}

/* The largest value of a figure of one of Colours.java's executors. */
static void judge_queue(const struct profile *profile, const char *pool, const char *name, int64_t most)
{
    struct figure figure = profile_figure(profile, &(struct figure_key){.name = name, .pool = pool});
    if (figure.count > 0)
        verdict(JUDGED_QUEUES, (int64_t)figure.max <= most, "%s of %s is %" PRId64, name, pool,
                (int64_t)figure.max);
}

static void judge_figures(const struct profile *profile)
{
    judge_queue(profile, "c-jobs", "thread_limit_us", 16);
    judge_queue(profile, "c-jobs", "queue_length_us", 18);
    judge_queue(profile, "c-futures", "thread_limit_us", 2);
    judge_queue(profile, "c-futures", "queue_length_us", 8); /* each of its callers holds a connection */

    struct profile_times times = profile_times(profile);
    struct figure pauses = profile_figure(profile, &(struct figure_key){.name = FIGURE_PAUSES});
    if (pauses.count > 0)
        verdict(JUDGED_PAUSES, (int64_t)pauses.sum <= times.duration_ns + 2 * times.interval_ns,
                "pauses took %" PRId64 " ns of %" PRId64, (int64_t)pauses.sum, times.duration_ns);
}

void judge_labels(const char *path)
{
    struct error err;
    struct profile *profile = profile_read_with_small_pools(path, NS_PER_MS, &err);
    ck_assert_msg(profile, "%s", err.message);
    long earlier_wrong = wrong_verdicts();
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        judge_waits(profile, &sample);
        judge_request_labels(profile, &sample);
    }
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        judge_kept_request(profile, &request);
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &hang);)
        judge_hang(profile, &hang);
    judge_figures(profile);
    profile_free(profile);
    if (wrong_verdicts() > earlier_wrong)
        run("cp %s wrong-%ld.pb.gz", path, wrong_verdicts());
}
