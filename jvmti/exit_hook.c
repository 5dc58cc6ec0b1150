#include "jvmti/exit_hook.h"

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vm_structs.h"

/* java.lang.Shutdown runs ten slots in order, and the JDK uses the first three. */
enum { SLOT = 8 };

static void (*on_exit_hook)(void);

static void JNICALL run(JNIEnv *jni, jobject hook)
{
    (void)jni, (void)hook;
    on_exit_hook();
}

/*     final class wallprof.Exit implements Runnable { public native void run(); } */
/* clang-format off */
static const char exit_class[] =
    "\xca\xfe\xba\xbe" "\0\0\0\x34"           /* Java 8 */
    "\0\x09"                                  /* constants 1 to 8 */
    "\1\0\x0d" "wallprof/Exit"      "\7\0\1"  /* 1, and 2: that class */
    "\1\0\x10" "java/lang/Object"   "\7\0\3"  /* 3, and 4: that class */
    "\1\0\x12" "java/lang/Runnable" "\7\0\5"  /* 5, and 6: that class */
    "\1\0\3" "run" "\1\0\3" "()V"             /* 7, 8 */
    "\0\x30" "\0\2" "\0\4"                    /* final; this; super */
    "\0\1" "\0\6" "\0\0"                      /* one interface; no fields */
    "\0\1" "\1\1" "\0\7" "\0\x08" "\0\0"      /* one method: public native run()V */
    "\0\0";                                   /* no attributes */
/* clang-format on */

static bool add_hook(JNIEnv *jni)
{
    static jclass type;
    if (!jni_define_class(jni, &type, "wallprof/Exit", exit_class, sizeof exit_class - 1))
        return false;
    if (!jni_register_native(jni, type, "run", "()V", (void (*)(void))run))
        return false;
    jobject hook = (*jni)->AllocObject(jni, type);
    if (!hook)
        return false;
    jclass shutdown = (*jni)->FindClass(jni, "java/lang/Shutdown");
    if (!shutdown)
        return false;
    jmethodID add = (*jni)->GetStaticMethodID(jni, shutdown, "add", "(IZLjava/lang/Runnable;)V");
    if (!add)
        return false;
    (*jni)->CallStaticVoidMethod(jni, shutdown, add, (jint)SLOT, JNI_TRUE, hook);
    return !(*jni)->ExceptionCheck(jni);
}

bool exit_hook_install(JNIEnv *jni, void (*exiting)(void), struct error *err)
{
    static bool is_installed;
    on_exit_hook = exiting;
    /* Install the hook only where it is needed, since an application that later asks for the same slot gets
     * an error. */
    if (is_installed || vm_flag_state("UseShenandoahGC") != FLAG_ON)
        return true;
    if (jni_push_frame(jni, 3)) {
        is_installed = add_hook(jni);
        (*jni)->ExceptionClear(jni);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    if (!is_installed)
        return fail(err, "cannot add a hook to java.lang.Shutdown");
    return true;
}
