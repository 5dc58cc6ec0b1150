#include "tests/soak/always_on.h"

#include <glob.h>

#include "tests/jvm/harness/attach.h"
#include "tests/soak/labels.h"

enum { RETAINED_S = 3 };

void always_on_start(struct jvm *jvm)
{
    run("mkdir always");
    attach(jvm,
           "name=always,interval=1ms,context=mdc:request,context=mdc:kind," ALL_TRIGGERS
           ",loop=1s,retain=%ds,file=always/%%n.pb.gz",
           RETAINED_S);
}

void always_on_stop(struct jvm *jvm)
{
    attach(jvm, "dump,name=always,file=always/kept.pb.gz");
    attach(jvm, "stop,name=always");
    glob_t found;
    ck_assert_int_eq(glob("always/*", 0, NULL, &found), 0);
    /* A file's age counts from when it was written, and a JVM that is held up writes several at once. */
    ck_assert_uint_le(found.gl_pathc, 4 * (size_t)RETAINED_S);
    for (size_t i = 0; i < found.gl_pathc; i++)
        judge_labels(found.gl_pathv[i]);
    globfree(&found);
    run("rm -r always");
}
