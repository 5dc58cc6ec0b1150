/* The bytes of libwallprof.so. */
#pragma once

extern const char agent_image[];
extern const char agent_image_end[];
