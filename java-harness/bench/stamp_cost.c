/* Prints the CPU time, in nanoseconds, of two bare reads of the time-stamp counter: the least that timing a call can cost. */
#include <stdio.h>
#include <time.h>

enum { PAIRS = 10000000 };

static double cpu_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
    double before = cpu_nanos();
    for (int pair = 0; pair < PAIRS; pair++) {
        __asm__ volatile("rdtsc; rdtsc" : : : "rax", "rdx");
    }
    printf("%.3f\n", (cpu_nanos() - before) / PAIRS);
    return 0;
}
