/* Finds the peers of platform threads that wait for I/O. An unchanged stack does not mean the same socket, so
 * a thread's peer is looked up again whenever the thread has run. */
#pragma once

#include "agent/platform/sampled_thread.h"

/* Adds the peer to a snapshot that has just been taken with this fingerprint, if the thread is busy and waits
 * for I/O. If an earlier lookup for the same wait failed, the open batch gets the peer too. */
void add_peer_to_snapshot(struct sample_context *context, struct sampled_thread *sampled,
                          const struct jvm_fingerprint *fingerprint, struct thread_snapshot *snapshot);
