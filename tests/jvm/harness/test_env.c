#include "tests/jvm/harness/test_env.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/jvm/harness/child.h"

struct test_env test_env;

static char run_folder[PATH_MAX];
static char *test_folder;

/* Check's assertions work only inside a test, so the code that runs outside one does without the harness. */
static char *joined(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        abort();
    return path;
}

/* Not every JDK has a release file. */
static int ask_jdk_version(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    FILE *output = popen("\"$TEST_JDK/bin/java\" -version 2>&1", "r");
    if (!output)
        return 0;
    long version = 0;
    char line[256];
    while (fgets(line, sizeof line, output)) {
        const char *quote = strstr(line, "version \"");
        if (quote)
            version = strtol(quote + strlen("version \""), NULL, 10);
    }
    pclose(output);
    return version == 1 ? 8 : (int)version;
}

bool test_env_open(void)
{
    const char *scale = getenv("TEST_SCALE");
    test_env.scale = scale ? (int)strtol(scale, NULL, 10) : 1;
    test_env.is_emulated = getenv("TEST_EMULATED") != NULL;
    test_env.build = realpath("build", NULL);
    test_env.jdk = getenv("TEST_JDK");
    test_env.server_jars = getenv("SERVER_CLASS_PATH");
    test_env.jdk_version = test_env.jdk ? ask_jdk_version() : 0;
    if (!test_env.build || !test_env.server_jars || test_env.jdk_version == 0 || test_env.scale < 1) {
        fputs("usage: make test-jvm [TEST_JDK=home of a JDK] [TEST_SCALE=1 or more]\n", stderr);
        return false;
    }
    test_env.library = joined(test_env.build, "libwallprof.so");
    test_env.fallback_library = joined(test_env.build, "libwallprof-fallback.so");

    snprintf(run_folder, sizeof run_folder, "%s/test-jvm/jdk%d-XXXXXX", test_env.build, test_env.jdk_version);
    if (!mkdtemp(run_folder)) {
        perror(run_folder);
        return false;
    }
    return true;
}

static int show_log(const char *path, const struct stat *status, int type, struct FTW *position)
{
    const char *name = path + position->base;
    bool is_crash = strncmp(name, "hs_err", strlen("hs_err")) == 0;
    if (type != FTW_F || !(is_crash || strcmp(name, "stderr") == 0 || strcmp(name, "transcript") == 0))
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;

    /* A crash report says most at its start, and the others at their end. */
    long limit = is_crash ? 12000 : 2500;
    if (!is_crash && status->st_size > limit)
        fseek(file, -limit, SEEK_END);
    printf("\n==> %s <==\n", path);
    for (int next = getc(file); next != EOF && limit-- > 0; next = getc(file))
        putchar(next);
    fclose(file);
    return 0;
}

void test_env_close(void)
{
    nftw(run_folder, show_log, 8, FTW_PHYS);
    rmdir(run_folder);
}

void test_env_enter_folder(void)
{
    test_folder = text_of("%s/XXXXXX", run_folder);
    ck_assert_ptr_nonnull(mkdtemp(test_folder));
    ck_assert_int_eq(chdir(test_folder), 0);
}

void test_env_remove_folder(void)
{
    run("rm -r '%s'", test_folder);
}
