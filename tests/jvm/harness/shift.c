#include "tests/jvm/harness/shift.h"

#include "tests/jvm/harness/attach.h"

struct folded *shift_run(struct jvm *jvm, int length_ms)
{
    jvm_call(jvm, "Shift.begin");
    let_time_pass(length_ms * NS_PER_MS * site.scale);
    return shift_end(jvm);
}

struct folded *shift_end(struct jvm *jvm)
{
    jvm_call(jvm, "Shift.end");
    attach(jvm, "stop");
    return folded_read("shift.collapsed", 2);
}
