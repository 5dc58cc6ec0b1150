/* Asks the kernel what one of the application's descriptors is open on. Changes nothing about it. */
#pragma once

#include "jvmti/jvm.h"

/* This takes several system calls. The caller must check afterwards that the descriptor has not been closed
 * meanwhile, since its number is then reused. Any thread may call it. */
enum jvm_peer_result descriptor_describe(int fd, struct jvm_peer *peer);
