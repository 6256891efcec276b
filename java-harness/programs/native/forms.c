/* The natives of Forms.java. */

#include <jni.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define PARAMETERS "(BFSDCFIDJDZFLjava/lang/String;DIDFD)"
#define ARGUMENTS                                                                              \
    (jbyte) - 1, 2.5f, (jshort) - 3, 4.5, (jchar)0xfff5, 6.5f, round, 8.5, (jlong)9 << 40, 10.5, \
        JNI_TRUE, 12.5f, text, 14.5, 15, 16.5, 17.5f, 18.5

/* Calls that must not throw. Looking is what -Xcheck:jni asks for. */
static void check(JNIEnv *env) {
    if ((*env)->ExceptionCheck(env)) {
        (*env)->ExceptionDescribe(env);
        abort();
    }
}

static uint64_t of_bytes(const void *value, size_t size) {
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at++) {
        hash = 257 * hash + ((const unsigned char *)value)[at];
    }
    return hash;
}

static uint64_t of_string(JNIEnv *env, jobject string) {
    char text[32] = {0};
    (*env)->GetStringUTFRegion(env, string, 0, (*env)->GetStringLength(env, string), text);
    check(env);
    (*env)->DeleteLocalRef(env, string);
    return of_bytes(text, sizeof text);
}

#define TAKE_VALUE(type, call) { type result = call; check(env); sum = 31 * sum + of_bytes(&result, sizeof result); }
#define TAKE_STRING(type, call) { type result = call; check(env); sum = 31 * sum + of_string(env, result); }
#define TAKE_NOTHING(type, call) { call; check(env); }

#define TYPES(EACH)                                          \
    EACH(Object, jobject, "Ljava/lang/Object;", TAKE_STRING) \
    EACH(Boolean, jboolean, "Z", TAKE_VALUE)                 \
    EACH(Byte, jbyte, "B", TAKE_VALUE)                       \
    EACH(Char, jchar, "C", TAKE_VALUE)                       \
    EACH(Short, jshort, "S", TAKE_VALUE)                     \
    EACH(Int, jint, "I", TAKE_VALUE)                         \
    EACH(Long, jlong, "J", TAKE_VALUE)                       \
    EACH(Float, jfloat, "F", TAKE_VALUE)                     \
    EACH(Double, jdouble, "D", TAKE_VALUE)                   \
    EACH(Void, void, "V", TAKE_NOTHING)

/* Each call uses its list up, so it gets a copy. */
#define WITH_LIST(take) { va_list list; va_copy(list, given); take va_end(list); }

#define CALL_NINE_WAYS(Name, type, letter, TAKE)                                                   \
    method = (*env)->GetMethodID(env, class, "back" #Name, PARAMETERS letter);                     \
    TAKE(type, (*env)->Call##Name##Method(env, target, method, ARGUMENTS))                         \
    WITH_LIST(TAKE(type, (*env)->Call##Name##MethodV(env, target, method, list)))                  \
    TAKE(type, (*env)->Call##Name##MethodA(env, target, method, array))                            \
    TAKE(type, (*env)->CallNonvirtual##Name##Method(env, target, class, method, ARGUMENTS))        \
    WITH_LIST(TAKE(type, (*env)->CallNonvirtual##Name##MethodV(env, target, class, method, list))) \
    TAKE(type, (*env)->CallNonvirtual##Name##MethodA(env, target, class, method, array))           \
    method = (*env)->GetStaticMethodID(env, class, "staticBack" #Name, PARAMETERS letter);         \
    TAKE(type, (*env)->CallStatic##Name##Method(env, class, method, ARGUMENTS))                    \
    WITH_LIST(TAKE(type, (*env)->CallStatic##Name##MethodV(env, class, method, list)))             \
    TAKE(type, (*env)->CallStatic##Name##MethodA(env, class, method, array))

static uint64_t call_all(JNIEnv *env, jclass class, jobject target, jstring text, jint round, ...) {
    const jvalue array[] = {
        {.b = -1}, {.f = 2.5f}, {.s = -3}, {.d = 4.5}, {.c = 0xfff5}, {.f = 6.5f},
        {.i = round}, {.d = 8.5}, {.j = (jlong)9 << 40}, {.d = 10.5}, {.z = JNI_TRUE}, {.f = 12.5f},
        {.l = text}, {.d = 14.5}, {.i = 15}, {.d = 16.5}, {.f = 17.5f}, {.d = 18.5},
    };
    uint64_t sum = 0;
    jmethodID method;
    va_list given;
    va_start(given, round);
    TYPES(CALL_NINE_WAYS)
    method = (*env)->GetMethodID(env, class, "<init>", PARAMETERS "V");
    TAKE_NOTHING(void, (*env)->NewObject(env, class, method, ARGUMENTS))
    WITH_LIST(TAKE_NOTHING(void, (*env)->NewObjectV(env, class, method, list)))
    TAKE_NOTHING(void, (*env)->NewObjectA(env, class, method, array))
    va_end(given);
    return sum;
}

JNIEXPORT jlong Java_Forms_callEveryForm(JNIEnv *env, jclass class, jobject target, jstring text, jint round) {
    return call_all(env, class, target, text, round, ARGUMENTS);
}

JNIEXPORT jdouble Java_Forms_many(JNIEnv *env, jobject self, jbyte a, jfloat b, jshort c, jdouble d, jchar e,
                                  jfloat f, jint g, jdouble h, jlong i, jdouble j, jboolean k, jfloat l,
                                  jstring m, jdouble n, jint o, jdouble p, jfloat q, jdouble r) {
    const double values[] = {a, b, c, d, e, f, g, h, i, j, k, l, (*env)->GetStringLength(env, m), n, o, p, q, r};
    return of_bytes(values, sizeof values) % 1000003 / 8.0;
}

/* With one word on the stack. Formatting a float needs that stack to be aligned. */
JNIEXPORT jlong Java_Forms_oddStack(JNIEnv *env, jclass class, jint a, jint b, jint c, jint d, jlong e) {
    char text[96] = {0};
    snprintf(text, sizeof text, "%d %d %d %f %lld", a, b, c, d / 3.0, (long long)e);
    return of_bytes(text, sizeof text) + (uintptr_t)__builtin_frame_address(0) % 16;
}

JNIEXPORT jboolean Java_Forms_toBoolean(JNIEnv *env, jclass class, jint value) { return value % 3 == 0; }
JNIEXPORT jbyte Java_Forms_toByte(JNIEnv *env, jclass class, jint value) { return (jbyte)-value; }
JNIEXPORT jchar Java_Forms_toChar(JNIEnv *env, jclass class, jint value) { return (jchar)-value; }
JNIEXPORT jshort Java_Forms_toShort(JNIEnv *env, jclass class, jint value) { return (jshort)-value; }
JNIEXPORT jfloat Java_Forms_toFloat(JNIEnv *env, jclass class, jint value) { return value / 3.0f; }
JNIEXPORT void Java_Forms_toVoid(JNIEnv *env, jclass class, jint value) {}
JNIEXPORT jint Java_Forms_overloaded__I(JNIEnv *env, jclass class, jint value) { return value + 1; }
JNIEXPORT jint Java_Forms_overloaded__D(JNIEnv *env, jclass class, jdouble value) { return (jint)(6 * value); }

JNIEXPORT jstring Java_Forms_toObject(JNIEnv *env, jclass class, jint value) {
    return (*env)->NewStringUTF(env, value % 2 ? "odd" : "even");
}

JNIEXPORT jint JavaCritical_Forms_sumOf(jint length, jint *values) {
    jint sum = 0;
    while (length > 0) {
        sum += values[--length];
    }
    return sum;
}

JNIEXPORT jint Java_Forms_sumOf(JNIEnv *env, jclass class, jintArray array) {
    jint length = (*env)->GetArrayLength(env, array);
    jint *values = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    jint sum = JavaCritical_Forms_sumOf(length, values);
    (*env)->ReleasePrimitiveArrayCritical(env, array, values, JNI_ABORT);
    return sum;
}

JNIEXPORT jboolean Java_Forms_holdsLock(JNIEnv *env, jobject self) {
    jclass thread = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID holds = (*env)->GetStaticMethodID(env, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    jboolean result = (*env)->CallStaticBooleanMethod(env, thread, holds, self);
    check(env);
    return result;
}

static jint triple(JNIEnv *env, jclass class, jint value) { return 3 * value; }

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNINativeMethod method = {"registered", "(I)I", (void *)triple};
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6);
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Forms"), &method, 1);
    check(env);
    return JNI_VERSION_1_6;
}
