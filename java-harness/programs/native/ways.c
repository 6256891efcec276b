/* The natives of Ways.java, Share.java, Wrapped.java and NativeDesk.java. */

#include <jni.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static jlong cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void burn(jlong nanos) {
    for (jlong end = cpu_time() + nanos; cpu_time() < end;) {}
}

static jboolean throws(JNIEnv *env, jclass class, const char *name) {
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, name, "()V"));
    return (*env)->ExceptionCheck(env);
}

JNIEXPORT jint Java_Ways_plusOne(JNIEnv *env, jclass class, jint value) { return value + 1; }
JNIEXPORT void Java_Ways_leave(JNIEnv *env, jclass class) { throws(env, class, "exit"); }
JNIEXPORT void Java_Ways_pinned(JNIEnv *env, jclass class) { throws(env, class, "nap"); }

JNIEXPORT jint Java_Ways_down(JNIEnv *env, jclass class, jint depth, jboolean fails) {
    if (depth > 0) {
        jmethodID up = (*env)->GetStaticMethodID(env, class, "up", "(IZ)I");
        jint result = (*env)->CallStaticIntMethod(env, class, up, depth - 1, fails);
        return (*env)->ExceptionCheck(env) ? 0 : result;
    }
    if (fails) {
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalArgumentException"), "asked to");
    }
    return 0;
}

JNIEXPORT jboolean Java_Ways_swallow(JNIEnv *env, jclass class) {
    jboolean threw = throws(env, class, "fail");
    (*env)->ExceptionClear(env);
    return threw;
}

JNIEXPORT void Java_Ways_neverReturn(JNIEnv *env, jclass class) {
    burn(50000000);
    throws(env, class, "spun");
    for (;;) {
        pause();
    }
}

struct Job {
    JavaVM *vm;
    jclass class;
    jint ticks;
};

static void *attach_and_tick(void *given) {
    const struct Job *job = given;
    JavaVMAttachArgs name = {JNI_VERSION_1_6, "attached", NULL};
    JNIEnv *env;
    /* This is before the JVM knows of the thread, and must not count. */
    burn(40000000);
    (*job->vm)->AttachCurrentThread(job->vm, (void **)&env, &name);
    for (jint tick = 0; tick < job->ticks; tick++) {
        throws(env, job->class, "tick");
    }
    burn(20000000);
    (*job->vm)->DetachCurrentThread(job->vm);
    return NULL;
}

JNIEXPORT void Java_Ways_attach(JNIEnv *env, jclass class, jint count, jint ticks) {
    struct Job job = {NULL, (*env)->NewGlobalRef(env, class), ticks};
    pthread_t threads[count];
    (*env)->GetJavaVM(env, &job.vm);
    for (jint number = 0; number < count; number++) {
        pthread_create(&threads[number], NULL, attach_and_tick, &job);
    }
    for (jint number = 0; number < count; number++) {
        pthread_join(threads[number], NULL);
    }
}

JNIEXPORT jlong Java_Share_cpuTime(JNIEnv *env, jclass class) { return cpu_time(); }
JNIEXPORT void Java_Share_burn(JNIEnv *env, jclass class, jlong nanos) { burn(nanos); }
JNIEXPORT void Java_Share_callCompute(JNIEnv *env, jclass class) { throws(env, class, "compute"); }

JNIEXPORT void Java_Share_sleep(JNIEnv *env, jclass class, jlong nanos) {
    nanosleep(&(struct timespec){0, nanos}, NULL);
}

/* Registering, even of nothing, makes the JVM walk the stack for the caller of this native. */
JNIEXPORT jint Java_Wrapped_go(JNIEnv *env, jclass class) {
    JNINativeMethod none = {0};
    return (*env)->RegisterNatives(env, (*env)->FindClass(env, "java/lang/String"), &none, 0);
}

JNIEXPORT jint Java_Wrapped_00024Computed_open(JNIEnv *env, jobject self) { return 1; }
JNIEXPORT jint Java_Wrapped_00024Computed_closed(JNIEnv *env, jobject self) { return 2; }
JNIEXPORT jint Java_Wrapped_00024Declared_open(JNIEnv *env, jobject self) { return 3; }

JNIEXPORT jint Java_NativeDesk_00024Early_call(JNIEnv *env, jclass class) { return 1; }
JNIEXPORT jint Java_NativeDesk_00024Early_unused(JNIEnv *env, jclass class) { return 3; }

JNIEXPORT jint Java_NativeDesk_00024Late_call(JNIEnv *env, jclass class) {
    return throws(env, class, "back") ? 0 : 2;
}

JNIEXPORT void Java_NativeDesk_00024Late_stay(JNIEnv *env, jclass class) { throws(env, class, "inside"); }

JNIEXPORT jlong Java_NativeDesk_00024Early_slot(JNIEnv *env, jclass class) {
    return (intptr_t)(*env)->CallStaticVoidMethodA;
}

/* Calls the last function in this JVM's table, as far as the header knows it. */
JNIEXPORT jboolean Java_NativeDesk_00024Early_lastSlotWorks(JNIEnv *env, jclass class) {
    jint version = (*env)->GetVersion(env);
#ifdef JNI_VERSION_24
    if (version >= JNI_VERSION_24) {
        return (*env)->GetStringUTFLengthAsLong(env, (*env)->NewStringUTF(env, "four")) == 4;
    }
#endif
#ifdef JNI_VERSION_21
    if (version >= JNI_VERSION_21) {
        return !(*env)->IsVirtualThread(env, class);
    }
#endif
#ifdef JNI_VERSION_9
    if (version >= JNI_VERSION_9) {
        return (*env)->GetModule(env, class) != NULL;
    }
#endif
    return version > 0 && (*env)->GetObjectRefType(env, class) == JNILocalRefType;
}
