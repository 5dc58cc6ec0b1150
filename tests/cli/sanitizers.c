#include "tests/cli/sanitizers.h"

#include <check.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/wallprof-sanitizers-XXXXXX";

bool sanitizer_reports_begin(void)
{
    /* The command and its children also run as other users. */
    if (!mkdtemp(folder) || chmod(folder, 01777) != 0) {
        perror(folder);
        return false;
    }
    return true;
}

void sanitizer_reports_name_test(void)
{
    char options[256];
    snprintf(options, sizeof options, "log_path=%s/%s:print_stacktrace=1", folder, tcase_name());
    setenv("ASAN_OPTIONS", options, true);
    setenv("UBSAN_OPTIONS", options, true);
}

/* A report's file is called TEST.PID. */
static void print_report(const char *path)
{
    printf("\nFAILED %s: a sanitizer found a fault in the command\n", path + sizeof folder);
    FILE *report = fopen(path, "r");
    if (!report)
        return;
    for (char line[512]; fgets(line, sizeof line, report);)
        fputs(line, stdout);
    fclose(report);
}

bool sanitizer_reports_end(void)
{
    char pattern[sizeof folder + 2];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t reports = {0};
    bool is_clean = glob(pattern, 0, NULL, &reports) == GLOB_NOMATCH;
    for (size_t i = 0; i < reports.gl_pathc; i++) {
        print_report(reports.gl_pathv[i]);
        unlink(reports.gl_pathv[i]);
    }
    globfree(&reports);
    rmdir(folder);
    return is_clean;
}
