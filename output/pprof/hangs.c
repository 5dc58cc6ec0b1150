#include "output/pprof/hangs.h"

void pprof_mark_hang_stacks(const struct profile *profile, struct stack_numbering *stacks)
{
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &hang);)
        for (uint32_t i = 0; i < hang.row_count; i++)
            stack_numbering_mark(stacks, hang.rows[i].stack);
}

static Pprof__HangRow encode_row(struct pprof_writer *writer, const struct stack_numbering *stacks,
                                 const struct hang_row *row)
{
    Pprof__HangRow encoded = PPROF__HANG_ROW__INIT;
    encoded.thread_text = pprof_text(writer, row->thread);
    encoded.pool_text = pprof_text(writer, row->pool);
    encoded.lock_text = pprof_optional_text(writer, row->lock);
    encoded.owner_text = pprof_optional_text(writer, row->owner);
    encoded.peer_text = pprof_optional_text(writer, row->peer);
    encoded.state_text = pprof_text(writer, thread_state_name(row->state));
    encoded.threads = row->threads;
    encoded.stack = stacks->numbers[row->stack];
    encoded.wait = row->wait;
    encoded.is_outside = row->is_outside;
    encoded.owner_is_inferred = row->owner_is_inferred;
    return encoded;
}

static bool put_hang(struct pprof_writer *writer, const struct stack_numbering *stacks,
                     const struct hang *hang)
{
    Pprof__HangRow rows[MAX_HANG_ROWS];
    Pprof__HangRow *pointers[MAX_HANG_ROWS];
    for (uint32_t i = 0; i < hang->row_count; i++) {
        rows[i] = encode_row(writer, stacks, &hang->rows[i]);
        pointers[i] = &rows[i];
    }
    Pprof__Hang encoded = PPROF__HANG__INIT;
    encoded.id = hang->id;
    encoded.kind = hang->kind;
    encoded.first_tick = hang->first_tick;
    encoded.end_tick = hang->end_tick;
    encoded.may_be_older = hang->may_be_older;
    encoded.is_open = hang->is_open;
    encoded.threads = hang->threads;
    encoded.may_have_more = hang->may_have_more;
    encoded.was_idle = hang->was_idle;
    encoded.in_endless_task = hang->in_endless_task;
    encoded.held_up = hang->held_up;
    encoded.n_rows = hang->row_count;
    encoded.rows = pointers;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.hang = &encoded;
    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_extensions = 1;
    outer.extensions = (Pprof__WallprofExtension *[]){&message};
    return pprof_put(writer, &outer);
}

bool pprof_put_hangs(struct pprof_writer *writer, const struct stack_numbering *stacks)
{
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(writer->profile, &cursor, &hang);)
        if (!put_hang(writer, stacks, &hang))
            return false;
    return true;
}
