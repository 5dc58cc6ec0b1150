#include "tests/jvm/suites.h"

int main(void)
{
    Suite *(*const suites[])(void) = {
        loading_suite,        errors_suite,       pprof_suite,        filtering_suite, renames_suite,
        exactness_suite,      states_suite,       owners_suite,       always_on_suite, sleepers_suite,
        hazards_suite,        shutdown_suite,     signals_suite,      native_suite,    fallback_suite,
        setup_suite,          idle_suite,         tomcat_suite,       timeline_suite,  virtual_suite,
        virtual_stacks_suite, virtual_time_suite, side_effects_suite, inlining_suite,  memory_suite,
        out_of_memory_suite};
    return run_suites("The agent", suites, COUNT_OF(suites));
}
