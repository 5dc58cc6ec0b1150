/* Runs file operations, which can hang for as long as a disk does. Call these with the control lock. */
#pragma once

/* Runs task on another thread and waits for it. If that takes long, the caller runs jvm_poll meanwhile, above
 * all to release ended threads, which would otherwise fill the Java heap. task must not call into the JVM. */
void disk_run(void (*task)(void *context), void *context);

/* Makes disk_run call task directly from now on. For the JVM's exit, when nothing may call into the JVM. */
void disk_stop_polling(void);
