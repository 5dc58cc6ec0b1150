/* The native methods of java-test/support/Natives.java that wait, in the kinds of frame that an optimiser
 * leaves. */
#include <jni.h>
#include <poll.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))

static volatile int calls; /* counted after each call, so that none becomes a jump */

static OWN_FRAME int planted_poll(int ms)
{
    int result = poll(NULL, 0, ms);
    calls++;
    return result;
}

/* Exported, so that it is called through the PLT. */
JNIEXPORT OWN_FRAME void leave_dead_frames(int depth) // NOLINT(misc-no-recursion): that is its job
{
    if (depth > 0)
        leave_dead_frames(depth - 1);
    calls++;
}

/* This function's frame pointer stays in the register during the wait. Its buffer is full of stale return
 * addresses, which a walk must not use. */
static OWN_FRAME int with_frame_pointer(int ms)
{
    volatile char buffer[2048 + (unsigned)ms % 2 * 16]; /* of a size that its prologue does not tell */
    buffer[0] = (char)(__builtin_frame_address(0) != NULL);
    return planted_poll(ms) * buffer[0];
}

JNIEXPORT jint JNICALL Java_Natives_poll(JNIEnv *env, jclass natives, jint ms)
{
    (void)env, (void)natives;
    leave_dead_frames(200);
    int result = with_frame_pointer(ms);
    calls++;
    return result;
}

static OWN_FRAME int planted_usleep(int ms)
{
    int result = usleep((useconds_t)ms * 1000);
    calls++;
    return result;
}

JNIEXPORT jint JNICALL Java_Natives_usleep(JNIEnv *env, jclass natives, jint ms)
{
    (void)env, (void)natives;
    int result = planted_usleep(ms);
    calls++;
    return result;
}

JNIEXPORT void JNICALL Java_Natives_callBack(JNIEnv *env, jclass natives, jobject body)
{
    (void)natives;
    (*env)->CallVoidMethod(env, body,
                           (*env)->GetMethodID(env, (*env)->GetObjectClass(env, body), "run", "()V"));
    calls++;
}
