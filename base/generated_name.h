/* Removes the counters, hashes and addresses from the names of generated classes and methods. They differ
 * from run to run, so profiles could not be merged or compared otherwise. Numbers that a compiler gives, as
 * in "App$1" and "lambda$main$0", stay. The agent and the readers of files both use this. */
#pragma once

/* Changes name in place, and never lengthens it. name is a Java class or "class.method", with dots for
 * slashes. For example, "App$$Lambda$12.0x00007f01.run" becomes "App$$Lambda.run", and "jdk.proxy2.$Proxy45"
 * becomes "jdk.proxy.$Proxy". */
void generated_name_stabilize(char *name);
