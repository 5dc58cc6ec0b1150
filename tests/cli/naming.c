/* What `list` shows for a JVM that has no hsperfdata file. */
#include <string.h>
#include <unistd.h>

#include "tests/cli/command.h"

#define UNKNOWN "(unknown, in java)"

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

/* before is a command that becomes java, such as env; may be "". */
static struct jvm *launch_with(const char *before, const char *arguments)
{
    return jvm_from_command(text_of("%s '%s/bin/java' -XX:-UsePerfData %s", before, test_env.jdk, arguments),
                            NULL);
}

static void expect_listed_as(const struct jvm *jvm, const char *name)
{
    enum { MAIN_COLUMN = 26 };
    char *line = strstr(wallprof(0, "list").out, text_of("\n%d ", jvm->child.pid));
    ck_assert_ptr_nonnull(line);
    *strchr(++line, '\n') = '\0';
    ck_assert_str_eq(line + MAIN_COLUMN, name);
}

static void link_classes(void)
{
    run("ln -s '%s/java-test' classes", test_env.build);
}

START_TEST(reads_options_as_the_launcher_does)
{
    if (test_env.jdk_version == 8)
        return; /* it has no @files, modules or source launch */
    link_classes();
    write_text("all", "# Wrong\n-Da=\"b Wrong\\\" \\\n   Wrong\" '-cp' classes # Wrong\nCon\"so\"le Wrong");
    write_text("half", "--add-opens java.base/java.lang=ALL-UNNAMED -cp\n");
    write_text("Start.java", "class Start { public static void main(String[] words) throws Exception {"
                             "Class.forName(\"Console\").getMethod(\"main\", String[].class)"
                             ".invoke(null, (Object) words); } }");
    write_text("manifest", "Main-Class: Console\n");
    run("'%s/bin/jar' cfm 'my app.jar' manifest -C classes .", test_env.jdk);
    const char *const cases[][3] = {
        {"", "@all 50000", "Console"},
        {"", "@half classes Console @all", "Console"},
        {"env \"JDK_JAVA_OPTIONS=-Da='b c' -cp classes\"", "Console Wrong", "Console"},
        {"", "-jar -Xss1m 'my app.jar' Wrong", "my app.jar"},
        {"", "-cp classes --source 11 Start.java Wrong", "Start.java"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct jvm *jvm = launch_with(cases[i][0], cases[i][1]);
        expect_listed_as(jvm, cases[i][2]);
        jvm_finish(jvm);
    }
}
END_TEST

START_TEST(names_a_module)
{
    if (test_env.jdk_version == 8)
        return;
    write_text("module-info.java", "module app {}");
    write_text("Main.java",
               "package app; class Main { public static void main(String[] words) throws Exception {"
               "System.out.println(\"ready\"); System.in.read(); } }");
    run("'%s/bin/javac' -d app module-info.java Main.java", test_env.jdk);
    const char *const forms[] = {"-m ", "--module="};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        struct jvm jvm = {
            .child = child_start(text_of("'%s/bin/java' -XX:-UsePerfData -p app %sapp/app.Main Wrong",
                                         test_env.jdk, forms[i]))};
        await_line(&jvm.child, "ready");
        expect_listed_as(&jvm, "app/app.Main");
        jvm_finish(&jvm);
    }
}
END_TEST

START_TEST(does_not_trust_a_file_that_changed)
{
    if (test_env.jdk_version == 8)
        return;
    link_classes();
    write_text("all", "-cp classes Console");
    struct jvm *jvm = launch_with("", "@all Wrong");
    write_text("all", "-cp classes Other");
    run("touch -d '1 second' all");
    expect_listed_as(jvm, UNKNOWN);
    unlink("all");
    expect_listed_as(jvm, UNKNOWN);
    refused(3, "is unknown; give a pid", "status Wrong");
    jvm_finish(jvm);
}
END_TEST

/* As setproctitle does. */
static void overwrite_command_line(pid_t pid, const char *title)
{
    write_text("title", title);
    run("sh -c 'head -c 1 /dev/zero | cat title - | dd of=/proc/%d/mem bs=1 conv=notrunc "
        "seek=$(cut -d \" \" -f 48 /proc/%d/stat)'",
        pid, pid);
}

START_TEST(does_not_trust_a_rewritten_command_line)
{
    if (!can_run("test \"$(id -u)\" = 0", "root, to write to the JVM's memory"))
        return;
    link_classes();
    struct jvm *jvm = launch_with("", "-cp classes Console");
    overwrite_command_line(jvm->child.pid, "db");
    expect_listed_as(jvm, UNKNOWN);
    jvm_finish(jvm);
}
END_TEST

START_TEST(sees_attaching_turned_off_in_a_file)
{
    link_classes();
    write_text("options", "-XX:+DisableAttachMechanism\n");
    write_text("flags", "+DisableAttachMechanism\n");
    const char *const ways[] = {"-XX:Flags=flags", "@options", "-XX:VMOptionsFile=options"};
    for (int i = 0; i < (test_env.jdk_version == 8 ? 1 : COUNT_OF(ways)); i++) {
        struct jvm *jvm = launch_with("", text_of("%s -cp classes Console", ways[i]));
        refused(3, "-XX:+DisableAttachMechanism", "status %d --timeout 1s", jvm->child.pid);
        jvm_finish(jvm);
    }
}
END_TEST

/* Following a file that names itself would keep a copy of it in memory at each level. */
START_TEST(an_options_file_that_names_itself_is_read_once)
{
    if (test_env.jdk_version == 8)
        return;
    link_classes();
    write_text("options", "-Xshare:auto\n");
    struct jvm *jvm = launch_with("", "-XX:VMOptionsFile=options -cp classes Console");
    write_text("options", "-XX:VMOptionsFile=options\n");
    ck_assert_int_eq(truncate("options", 8 << 20), 0);
    struct outcome outcome =
        outcome_of("prlimit --as=%d %s status %d", 200 << 20, plain_command_path(), jvm->child.pid);
    ck_assert_msg(outcome.code == 0, "%s", outcome.err);
    jvm_finish(jvm);
}
END_TEST

Suite *naming_suite(void)
{
    Suite *suite = suite_create("naming");
    add_test(suite, reads_options_as_the_launcher_does);
    add_test(suite, names_a_module);
    add_test(suite, does_not_trust_a_file_that_changed);
    add_test(suite, does_not_trust_a_rewritten_command_line);
    add_test(suite, sees_attaching_turned_off_in_a_file);
    add_test(suite, an_options_file_that_names_itself_is_read_once);
    return suite;
}
