/* Holds two file descriptors in reserve while there are recordings. A JVM in trouble has often run out of
 * descriptors, and its profile must still be written. Call these with the control lock. */
#pragma once

/* Opens the descriptors that are not open yet, as far as that is possible. */
void spare_fds_reserve(void);

/* Call just before a profile is written or sent. */
void spare_fds_release(void);
