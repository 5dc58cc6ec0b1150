#include "jvmti/threads/rename_hook.h"

#include <dlfcn.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/threads/thread_events.h"

static void(JNICALL *set_native_name)(JNIEnv *jni, jobject thread, jstring name);
static bool bound;

static void JNICALL on_set_native_name(JNIEnv *jni, jobject thread, jstring name)
{
    thread_events_renamed(jni, thread, name);
    set_native_name(jni, thread, name);
}

static void JNICALL bind_hook(JNIEnv *jni, jclass binder)
{
    (void)binder;
    bound = jni_register_native(jni, (*jni)->FindClass(jni, "java/lang/Thread"), "setNativeName",
                                "(Ljava/lang/String;)V", (void (*)(void))on_set_native_name);
}

/* From JDK 17 on, RegisterNatives on a JDK class prints a warning on the application's stdout, unless it is
 * called from a native method whose caller is in the boot loader too. So we define this class in the boot
 * loader:
 *
 *     final class wallprof.Binder { static native void bind(); static void go() { bind(); } }
 */
/* clang-format off */
static const char binder_class[] =
    "\xca\xfe\xba\xbe" "\0\0\0\x34"           /* Java 8 */
    "\0\x0b"                                  /* constants 1 to 10 */
    "\1\0\x0f" "wallprof/Binder"  "\7\0\1"    /* 1, and 2: that class */
    "\1\0\x10" "java/lang/Object" "\7\0\3"    /* 3, and 4: that class */
    "\1\0\4" "bind" "\1\0\2" "go"             /* 5, 6 */
    "\1\0\3" "()V" "\1\0\4" "Code"            /* 7, 8 */
    "\x0c\0\5\0\7" "\x0a\0\2\0\x09"           /* 9: bind()V, and 10: that method */
    "\0\x30" "\0\2" "\0\4" "\0\0" "\0\0"      /* final; this; super; no interfaces; no fields */
    "\0\2"                                    /* methods */
    "\1\x08" "\0\5" "\0\7" "\0\0"             /* static native bind()V */
    "\0\x08" "\0\6" "\0\7" "\0\1"             /* static go()V, with one attribute: */
    "\0\x08" "\0\0\0\x10" "\0\0" "\0\0"       /*   Code of 16 bytes; no stack; no locals */
    "\0\0\0\4" "\xb8\0\x0a" "\xb1"            /*   invokestatic 10; return */
    "\0\0" "\0\0"                             /*   no handlers; no attributes */
    "\0\0";                                   /* no attributes */
/* clang-format on */

/* Calls Binder.go(), which sets `bound` on success. May leave an exception pending. */
static void run_binder(JNIEnv *jni)
{
    static jclass binder;
    if (!jni_define_class(jni, &binder, "wallprof/Binder", binder_class, sizeof binder_class - 1))
        return;
    if (!jni_register_native(jni, binder, "bind", "()V", (void (*)(void))bind_hook))
        return;
    jmethodID go = (*jni)->GetStaticMethodID(jni, binder, "go", "()V");
    if (go)
        (*jni)->CallStaticVoidMethod(jni, binder, go);
}

bool rename_hook_install(JNIEnv *jni, struct error *err)
{
    *(void **)&set_native_name = jvm_env.libjvm ? dlsym(jvm_env.libjvm, "JVM_SetNativeThreadName") : NULL;
    if (!set_native_name)
        return fail(err, "the JVM does not export JVM_SetNativeThreadName");
    run_binder(jni);
    (*jni)->ExceptionClear(jni);
    if (!bound)
        return fail(err, "cannot hook Thread.setNativeName; the heap may be full");
    return true;
}
