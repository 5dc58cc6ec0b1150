#include "tests/jvm/suites.h"

int main(void)
{
    /* The suites with the longest tests come first, so that all lanes end at about the same time. */
    Suite *(*const suites[])(void) = {
        hazards_suite,  hangs_suite,          memory_suite,       always_on_suite,     requests_suite,
        inlining_suite, exactness_suite,      timeline_suite,     out_of_memory_suite, loading_suite,
        errors_suite,   pprof_suite,          filtering_suite,    renames_suite,       states_suite,
        verdicts_suite, queues_suite,         owners_suite,       awaited_suite,       chains_suite,
        peers_suite,    pauses_suite,         sleepers_suite,     shutdown_suite,      signals_suite,
        native_suite,   fallback_suite,       setup_suite,        idle_suite,          tomcat_suite,
        virtual_suite,  virtual_stacks_suite, virtual_time_suite, side_effects_suite,  cost_suite};
    return run_suites("The agent", suites, COUNT_OF(suites));
}
