#include "input/pprof/hangs.h"

static const char *null_if_empty(const char *text)
{
    return *text ? text : NULL;
}

static bool read_row(struct pprof_file *file, const Pprof__HangRow *encoded, struct hang_row *row)
{
    if (encoded->wait >= HANG_WAITS || encoded->threads == 0)
        return reader_fail(file->reader, "a deadlocked or stuck thread is corrupt");
    const char *thread = pprof_string(file, encoded->thread_text);
    const char *pool = pprof_string(file, encoded->pool_text);
    const char *lock = pprof_string(file, encoded->lock_text);
    const char *owner = pprof_string(file, encoded->owner_text);
    const char *peer = pprof_string(file, encoded->peer_text);
    const char *state = pprof_string(file, encoded->state_text);
    if (!thread || !pool || !lock || !owner || !peer || !state)
        return false;
    *row = (struct hang_row){
        .thread = thread,
        .pool = pool,
        .lock = null_if_empty(lock),
        .owner = null_if_empty(owner),
        .peer = null_if_empty(peer),
        .threads = encoded->threads,
        .stack = encoded->stack,
        .state = labels_parse((const char *[LABEL_COUNT]){[LABEL_POOL] = pool, [LABEL_STATE] = state}).state,
        .wait = encoded->wait,
        .is_outside = encoded->is_outside,
        .owner_is_inferred = encoded->owner_is_inferred,
    };
    return true;
}

static bool is_valid(const Pprof__Hang *encoded)
{
    if (encoded->kind >= HANG_KINDS || encoded->n_rows == 0 || encoded->n_rows > MAX_HANG_ROWS)
        return false;
    return encoded->first_tick >= -(int64_t)MAX_TICKS && encoded->first_tick < encoded->end_tick &&
           encoded->end_tick <= (int64_t)MAX_TICKS;
}

bool pprof_read_hang(struct pprof_file *file, const Pprof__Hang *encoded)
{
    if (!is_valid(encoded))
        return reader_fail(file->reader, "a deadlock or a group of stuck threads is corrupt");
    struct hang_row rows[MAX_HANG_ROWS];
    for (size_t i = 0; i < encoded->n_rows; i++)
        if (!read_row(file, encoded->rows[i], &rows[i]))
            return false;
    struct hang hang = {
        .id = encoded->id,
        .kind = encoded->kind,
        .first_tick = encoded->first_tick,
        .end_tick = encoded->end_tick,
        .may_be_older = encoded->may_be_older,
        .is_open = encoded->is_open,
        .threads = encoded->threads,
        .may_have_more = encoded->may_have_more,
        .was_idle = encoded->was_idle,
        .in_endless_task = encoded->in_endless_task,
        .held_up = encoded->held_up,
        .row_count = (uint32_t)encoded->n_rows,
        .rows = rows,
    };
    profile_add_hang(file->reader->profile, &hang);
    if (!profile_fits_read_limit(file->reader->profile))
        return reader_fail_full(file->reader);
    return true;
}
