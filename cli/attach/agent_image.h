/* The copy of libwallprof.so that is embedded in the command. */
#pragma once

extern const char agent_image[];
extern const char agent_image_end[];

/* The oldest glibc that the embedded agent runs on: 17 for glibc 2.17. */
int agent_image_glibc_minor(void);
