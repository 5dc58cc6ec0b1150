/* uthash, set up never to exit: after HASH_ADD, an item whose hh.tbl is NULL was not added. */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
