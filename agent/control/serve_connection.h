/* Keeps the connection of `wallprof serve` open, so that it attaches only once: HotSpot keeps a record of
 * every attach for good. Each later request arrives on it as a channel of its own. */
#pragma once

#include "agent/control/request.h"

/* Takes over the call's channel and answers it. A thread then serves the channel until the command hangs up.
 * Call after jvm_connect. */
bool connection_keep(struct call *call);
