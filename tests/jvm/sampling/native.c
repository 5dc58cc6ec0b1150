/* The option native: frames of JNI libraries, libc and libjvm, and the JVM's own threads. */
#include <string.h>

#include "tests/jvm/suites.h"

/* A thread that was woken and has no CPU yet gets no native frames, so how many do is up to the machine. */
static void expect_poll_in(const struct folded *profile, struct truth truth, const char *frames)
{
    struct share polling = first_share(truth);
    const char *gap = ";Natives.poll;[native frames missing];";
    int64_t woken = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const char *rest = strstr(profile->lines[i].stack, gap);
        woken += rest && strcmp(rest, gap) == 0 ? profile->lines[i].ticks : 0;
    }
    ck_assert_int_lt(woken, ticks_of(profile, truth.pool, frames) / 2);
    polling.part.min_ns -= woken * profile->interval_ns;
    polling.part.max_ns -= woken * profile->interval_ns;
    expect_share(profile, truth.pool, frames, polling);
}

/* The library is loaded only after the recording has started. */
START_TEST(a_wait_inside_a_jni_library_is_found)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS ",native"});
    jvm_call(jvm, "NativeWaits.pollAndUsleep t-jni 4");
    struct folded *profile = window_run(jvm, 1500);
    struct truth truth = truth_of(jvm, "t-jni");
    expect_exact(profile, truth);
    expect_poll_in(profile, truth, ";Natives.poll;Java_Natives_poll;with_frame_pointer;planted_poll;poll;");
    ck_assert_int_gt(
        ticks_of(profile, truth.pool, ";Natives.usleep;Java_Natives_usleep;planted_usleep;usleep;"), 0);
    ck_assert_int_eq(ticks_of(profile, truth.pool, ";leave_dead_frames;with_frame_pointer;"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(native_frames_join_java_frames_and_the_jvms_threads_have_names)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "NativeWaits.calledBack back");
    jvm_call(jvm, "NativeWaits.compute busy");
    attach(jvm, "native,filter=^(back$|busy$|VM Thread|C2 Comp|wallprof),interval=2ms,file=a.collapsed");
    struct moment start = jvm->last;
    let_time_pass(500 * NS_PER_MS);
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 2);

    const char *compiler = test_env.jdk_version >= 26 ? "C2 Comp..hread*" : "C* CompilerThre";
    expect_owners(profile, text_of("[%s (native)] [VM Thread (native)] [back] [busy]", compiler));
    expect_time(profile, "VM Thread (native)", 1, time_between(start, jvm->last));
    expect_always_in(profile, "back", ";Natives.callBack;Java_Natives_callBack;");
    expect_always_in(profile, "back", ";JavaCalls::call_helper;NativeWaits$$Lambda.run;Threads.parkForever;");
    expect_always_in(profile, "back", ".Unsafe.park;Unsafe_Park;Parker::park;pthread_cond_");
    ck_assert_int_gt(ticks_of(profile, "VM Thread (native)", ";VMThread::run;"),
                     ticks_of(profile, "VM Thread (native)", NULL) / 2);
    ck_assert_int_gt(ticks_of(profile, "busy", ";Natives.compute;Java_Natives_compute;"),
                     ticks_of(profile, "busy", NULL) / 2);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_replaced_library_gives_no_wrong_names)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "NativeWaits.loadAndReplace %s", test_env.library);
    attach(jvm, WINDOW_OPTIONS ",native");
    jvm_call(jvm, "NativeWaits.pollAndUsleep t-jni 4");
    struct folded *profile = window_run(jvm, 500);
    expect_poll_in(profile, truth_of(jvm, "t-jni"), ";Natives.poll;Java_Natives_poll;libcopy.so+0x");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_fallback_refuses_native)
{
    struct jvm *jvm = jvm_launch((struct launch){.library = test_env.fallback_library});
    expect_in(attach_refused(jvm, "native"), "native is not available in the fallback: the frames of JDK");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_library_that_is_loaded_after_thousands_has_frames)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    run("echo 'int filler;' | cc -shared -nostdlib -x c -o filler.so -");
    jvm_call(jvm, "NativeWaits.loadCopies filler.so 2200");
    jvm_call(jvm, "NativeWaits.calledBack back");
    attach(jvm, "native,filter=^back$,interval=2ms,file=a.collapsed");
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    expect_always_in(folded_read("a.collapsed", 2), "back", ";Natives.callBack;Java_Natives_callBack;");
    jvm_finish(jvm);
}
END_TEST

Suite *native_suite(void)
{
    Suite *suite = suite_create("native");
    add_exclusive_test(suite, a_wait_inside_a_jni_library_is_found, 1);
    add_exclusive_test(suite, native_frames_join_java_frames_and_the_jvms_threads_have_names, 1);
    add_exclusive_test(suite, a_replaced_library_gives_no_wrong_names, 1);
    add_test(suite, the_fallback_refuses_native);
    add_test(suite, a_library_that_is_loaded_after_thousands_has_frames);
    return suite;
}
