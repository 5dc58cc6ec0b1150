#include "agent/recording/freeze.h"

#include "base/minmax.h"
#include "profile/memory_limit.h"
#include "profile/merge.h"

bool freeze_profile(struct feed *feed, struct ledger *ledger, size_t supplement_bytes, struct error *err)
{
    uint64_t tick = smaller(feed_pause(feed), ledger->end_tick);
    struct profile *supplement = profile_new_supplement(ledger->graft.to, supplement_bytes, err);
    if (!supplement) {
        feed_resume(feed);
        return false;
    }
    /* As at the end of a period, a second ledger takes the ticks that are still to be reported. */
    struct ledger past = *ledger;
    past.end_tick = tick;
    feed_attach(feed, &past);
    ledger->frozen = ledger->graft.to;
    ledger->frozen_tick = tick;
    ledger->graft = (struct graft){.from = ledger->graft.from, .to = supplement};
    feed_resume(feed);

    feed_settle(feed, tick);
    feed_pause(feed);
    feed_detach(feed, &past);
    feed_resume(feed);
    return true;
}

void thaw_profile(struct feed *feed, struct ledger *ledger)
{
    if (!ledger->frozen)
        return;
    feed_pause(feed);
    struct profile *supplement = ledger->graft.to;
    graft_clear(&ledger->graft);
    if (!profile_take_supplement(ledger->frozen, supplement))
        profile_add_totals(ledger->frozen, &(struct profile_totals){.starved = true});
    ledger->graft.to = ledger->frozen;
    ledger->frozen = NULL;
    feed_resume(feed);
    profile_free(supplement);
}
