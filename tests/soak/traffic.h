/* Workloads whose stacks show which labels are right: java-test/servers/Colours.java, and Tomcat or Jetty
 * with EndlessRequests.java. */
#pragma once

#include "tests/jvm/harness/jvm.h"

/* With fewer carriers, the virtual threads that are pinned could leave none for those that they wait for. */
#define TRAFFIC_FLAGS "-Djdk.virtualThreadScheduler.parallelism=16"

/* Call it before the others. */
void traffic_start(struct jvm *jvm);
void traffic_add_server(struct jvm *jvm);

/* Returns once the traffic allocates nothing more. "Traffic.resume" ends that. */
void traffic_pause(struct jvm *jvm);

/* Loads a logging library anew, so that the earlier one can be unloaded. */
void traffic_change_logging(struct jvm *jvm);

/* The port of the red server for 0, and of the blue one for 1. */
int traffic_port(int colour);
