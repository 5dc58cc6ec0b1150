/* What connect.c, which implements jvm_connect, offers to the rest of the start-up. */
#pragma once

#include <stdbool.h>

/* Sets jvm_env.libjvm and opens its VMStructs tables. False if there are none. May be called again. */
bool connect_open_libjvm(void);

/* Makes safe_read usable. Call it after connect_open_libjvm. May be called again. */
void connect_prepare_safe_read(void);

/* Calls jvm_callbacks.exiting, the first time only. Later callers wait until that call has returned. */
void connect_report_exit(void);
