/* The bytes of libwallprof.so. */
#pragma once

extern const char agent_image[];
extern const char agent_image_end[];

/* The oldest glibc that it runs on, as the 17 of 2.17. */
int agent_image_glibc_minor(void);
