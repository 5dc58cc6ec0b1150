/* Lets a ledger's profile be written while sampling goes on, without a copy. The profile is frozen, and new
 * ticks go to a small supplement, which is added to the profile afterwards. One thread at a time may use
 * these, and only while the feed is not paused. */
#pragma once

#include "agent/engine/engine.h"

/* Completes the ledger's profile up to now, which takes as long as engine_flush, and moves it to
 * ledger->frozen. Its ticks end at ledger->frozen_tick. False, with err set, if memory is short. */
bool freeze_profile(struct engine *engine, struct aggregator *aggregator, size_t supplement_bytes,
                    struct error *err);

/* Does nothing unless the profile is frozen. */
void thaw_profile(struct engine *engine, struct aggregator *aggregator);
