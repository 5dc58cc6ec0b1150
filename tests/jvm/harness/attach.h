/* Requests to the agent in a running JVM. Each sets jvm->last. */
#pragma once

#include "tests/jvm/harness/jvm.h"

/* Through jattach; the agent must accept it. Returns the answer. */
char *attach(struct jvm *jvm, const char *format, ...) PRINTF_LIKE(2);

/* The same through jcmd, which can load agents on JDK 11 and later. */
char *attach_by_jcmd(struct jvm *jvm, const char *options);

/* Through jattach; the agent must refuse it. Returns the answer. */
char *attach_refused(struct jvm *jvm, const char *options);

/* Through jattach, with no reply file. Returns what Agent_OnAttach returned. */
int attach_without_reply(struct jvm *jvm, const char *options);
