/* Keeps recordings that start at launch from replacing each other's files. Several JVMs get the same file=
 * from JAVA_TOOL_OPTIONS, and so do tools such as jcmd that run beside them. */
#pragma once

#include "options/options.h"

/* Claims each file for the life of this process. A file that a running JVM has claimed, this one included,
 * gets the pid added to its name: a.pb.gz becomes a-4242.pb.gz, and then a-4242-2.pb.gz. With is_inherited,
 * so does every file whose name has no pid. One thread at a time may call it. */
bool file_claim_all(struct options *options, bool is_inherited, struct error *err);
