/* Runs file operations, which can hang for as long as a disk does. For the holder of the keeper's lock. */
#pragma once

/* Runs task on another thread and waits for it. Meanwhile the caller does the JVM's periodic work, above all
 * to release ended threads, which would otherwise fill the Java heap. task must not call into the JVM. */
void disk_run(void (*task)(void *context), void *context);

/* From now on disk_run just calls task. For the JVM's exit, when nothing may call into it. */
void disk_stop_polling(void);
