#include <stdlib.h>

#include "tests/cli/command.h"
#include "tests/cli/sanitizers.h"

int main(void)
{
    Suite *(*const suites[])(void) = {
        core_suite,     usage_suite, ending_suite,  launch_suite,   refusals_suite, isolation_suite,
        report_suite,   serve_suite, diff_suite,    delivery_suite, sigquit_suite,  naming_suite,
        terminal_suite, json_suite,  latency_suite, top_suite,      triggers_suite, servers_suite};
    if (!sanitizer_reports_begin())
        return EXIT_FAILURE;
    int code = run_suites("The command", suites, COUNT_OF(suites));
    return sanitizer_reports_end() ? code : EXIT_FAILURE;
}
