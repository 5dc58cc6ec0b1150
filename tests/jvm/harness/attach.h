/* Requests to the agent in a running JVM. Each sets jvm->last. */
#pragma once

#include "tests/jvm/harness/jvm.h"

/* Through jattach; the agent must accept it. Returns the answer. */
char *attach(struct jvm *jvm, const char *format, ...) PRINTF_LIKE(2);

/* Waits until the recording has so many ticks that were not late. A late pass is one sample for all its
 * ticks, so each late tick takes three more, up to ten times the count. */
void await_timely_ticks(struct jvm *jvm, int64_t count);

/* As attach, but through jcmd, which can load agents on JDK 11 and later. */
char *attach_by_jcmd(struct jvm *jvm, const char *options);

/* Through jattach; the agent must refuse it. Returns the answer. */
char *attach_refused(struct jvm *jvm, const char *options);

/* Through jattach, with no reply file. Returns what Agent_OnAttach returned. */
int attach_without_reply(struct jvm *jvm, const char *options);
