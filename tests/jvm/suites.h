/* The suites that run real JVMs, and the harness that they share. */
#pragma once

#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/footprint.h"
#include "tests/jvm/harness/judge.h"
#include "tests/jvm/harness/runner.h"
#include "tests/jvm/harness/window.h"

Suite *loading_suite(void);
Suite *errors_suite(void);
Suite *pprof_suite(void);
Suite *filtering_suite(void);
Suite *renames_suite(void);
Suite *exactness_suite(void);
Suite *states_suite(void);
Suite *verdicts_suite(void);
Suite *queues_suite(void);
Suite *owners_suite(void);
Suite *peers_suite(void);
Suite *always_on_suite(void);
Suite *sleepers_suite(void);
Suite *hazards_suite(void);
Suite *side_effects_suite(void);
Suite *shutdown_suite(void);
Suite *signals_suite(void);
Suite *native_suite(void);
Suite *fallback_suite(void);
Suite *setup_suite(void);
Suite *idle_suite(void);
Suite *tomcat_suite(void);
Suite *timeline_suite(void);
Suite *virtual_suite(void);
Suite *virtual_stacks_suite(void);
Suite *virtual_time_suite(void);
Suite *inlining_suite(void);
Suite *memory_suite(void);
Suite *out_of_memory_suite(void);
