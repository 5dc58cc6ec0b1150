#include "tests/cli/command.h"

int main(void)
{
    Suite *(*const suites[])(void) = {core_suite,     usage_suite,     ending_suite,  launch_suite,
                                      refusals_suite, isolation_suite, report_suite,  serve_suite,
                                      diff_suite,     delivery_suite,  sigquit_suite, naming_suite};
    return run_suites("The command", suites, COUNT_OF(suites));
}
