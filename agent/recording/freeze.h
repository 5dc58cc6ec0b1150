/* Lets an aggregator's profile be written while sampling goes on, without a copy. The profile is frozen, and
 * new ticks go to a small supplement, which is added to the profile afterwards. Call these with the control
 * lock, and not under engine_lock. */
#pragma once

#include "agent/engine/engine.h"

/* Completes the aggregator's profile up to now, which takes as long as engine_flush, and moves it to
 * aggregator->frozen. Its ticks end at aggregator->frozen_tick. False, with err set, if memory is short. */
bool freeze_profile(struct engine *engine, struct aggregator *aggregator, size_t supplement_bytes,
                    struct error *err);

/* Adds the supplement to the frozen profile, and gives that back to the aggregator. Does nothing unless the
 * profile is frozen. */
void thaw_profile(struct engine *engine, struct aggregator *aggregator);
