#include "tests/soak/files.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "tests/jvm/harness/child.h"
#include "tests/jvm/harness/test_env.h"
#include "tests/soak/labels.h"
#include "tests/soak/rng.h"

const char *files_choose(const char *folder, bool numbered)
{
    static const char *const OTHER_ENDINGS[] = {"html", "txt", "json", "trace.json"};
    run("mkdir %s", folder);
    const char *stem = text_of(",file=%s/%s", folder, numbered ? "%n" : "a");
    const char *options = text_of("%s.collapsed%s.pb.gz", stem, stem);
    for (int i = 0; i < COUNT_OF(OTHER_ENDINGS); i++)
        options = text_of("%s%s", options, sometimes(4, text_of("%s.%s", stem, OTHER_ENDINGS[i])));
    return options;
}

static void expect_whole(const char *path)
{
    const char *ending = strchr(path, '.');
    if (strcmp(ending, ".html") == 0) {
        expect_in(read_file(path), "</html>");
    } else if (strcmp(ending, ".txt") == 0) {
        expect_in(read_file(path), " at 1 ms");
    } else if (strcmp(ending, ".json") == 0 || strcmp(ending, ".trace.json") == 0) {
        run("jq -e length %s", path);
    } else if (strcmp(ending, ".pb.gz") == 0) {
        judge_labels(path);
        run("'%s/wallprof' report %s -o converted.folded", test_env.build, path);
        run("cmp converted.folded %.*s.collapsed", (int)(ending - path), path);
    } else {
        ck_assert_msg(strcmp(ending, ".collapsed") == 0, "%s was left behind", path);
    }
}

struct folded *files_take(const char *folder)
{
    run("sh -c 'rm -rf judged && mv %s judged'", folder);
    unlink("sum.folded");
    /* Only an incident's file has a dash in its name. It repeats the time of the others. */
    run("find judged -name '*.collapsed' ! -name '*-*' -exec sh -c 'cat \"$@\" >sum.folded' sh {} +");
    glob_t found;
    ck_assert_int_eq(glob("judged/*", GLOB_PERIOD, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (path[strlen(path) - 1] != '.')
            expect_whole(path);
    }
    globfree(&found);
    return folded_read("sum.folded", 1);
}
