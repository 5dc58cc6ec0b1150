#include "cli/cmd/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/attach/session.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "filter/name_filter.h"
#include "filter/pool_counts.h"
#include "filter/pool_namer.h"

struct thread_totals {
    struct pool_counts *rows;
    size_t threads;
    size_t matching;
    size_t undecided;
};

/* Takes ownership of pool. */
static void count_thread(struct thread_totals *totals, char *pool, enum match_result match)
{
    struct pool_counts *row = xcheck(pool_counts_add(&totals->rows, pool, 1));
    row->matching += match == MATCH_YES;
    totals->threads++;
    totals->matching += match == MATCH_YES;
    totals->undecided += match == MATCH_UNDECIDED;
}

static bool count_threads(struct thread_totals *totals, const struct options *options, int *file,
                          struct error *err)
{
    size_t length = 0;
    lseek(*file, 0, SEEK_SET);
    char *names = read_and_close(*file, &length);
    *file = -1;
    if (!names)
        return fail(err, "cannot read the names that the agent sent");
    struct name_filter *filter = name_filter_new(options->filter, options->skip, err);
    struct pool_namer *namer = filter ? pool_namer_new(options->group, err) : NULL;
    for (size_t at = 0; namer && at < length; at += strlen(names + at) + 1) {
        char *name = xcheck(text_from_java(names + at, strlen(names + at)));
        char *pool = xcheck(options->threads ? strdup(name) : pool_namer_name(namer, name));
        count_thread(totals, pool, name_filter_match(filter, name));
        free(name);
    }
    bool counted = namer != NULL;
    pool_namer_free(namer);
    name_filter_free(filter);
    free(names);
    return counted;
}

static int matching_and_largest_first(const struct pool_counts *a, const struct pool_counts *b)
{
    if (a->matching != b->matching)
        return a->matching > b->matching ? -1 : 1;
    if (a->threads != b->threads)
        return a->threads > b->threads ? -1 : 1;
    return strverscmp(a->pool, b->pool);
}

static void print_pools(struct thread_totals *totals, const struct options *options)
{
    HASH_SORT(totals->rows, matching_and_largest_first);

    printf("%7s %8s  %s\n", "THREADS", "MATCHING", options->threads ? "NAME" : "POOL");
    for (const struct pool_counts *row = totals->rows; row; row = row->hh.next)
        printf("%7zu %8zu  %s\n", row->threads, row->matching, row->pool);
    fflush(stdout);
}

static int show_pools(struct session *session, const struct options *options)
{
    struct thread_totals totals = {0};
    struct error err;
    if (!count_threads(&totals, options, &session->file, &err))
        return report_error(STATUS_FAILED, &err);
    signals_unblock();
    print_pools(&totals, options);
    pool_counts_free(totals.rows);
    if (totals.undecided > 0)
        log_message("%zu thread names were left out because a regex backtracks too much on them",
                    totals.undecided);
    if (totals.matching == 0) {
        log_message("no thread matched the filter; the pools are listed above");
        return STATUS_UNMATCHED;
    }
    log_message("%zu of %zu threads match", totals.matching, totals.threads);
    return STATUS_OK;
}

int run_threads(struct arguments *arguments)
{
    signals_block(SIGNALS_TERMINATION);
    struct session session;
    session_init(&session);
    int status = session_ask(&session, MESSAGE_NAMES, 0, arguments);
    if (status == STATUS_OK)
        status = session_show_answer(&session, arguments, false);
    if (status == STATUS_OK)
        status = show_pools(&session, &arguments->options);
    session_close(&session);
    return status;
}
