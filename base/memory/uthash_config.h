/* uthash, set up never to exit: after HASH_ADD, an item whose hh.tbl is NULL was not added. */
#pragma once

#include "base/oom.h"

#define HASH_NONFATAL_OOM 1
#define uthash_nonfatal_oom(item) oom_note()
#include <uthash.h>
