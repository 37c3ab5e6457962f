/* Preloaded into a command, it prints the CPU seconds in which only one thread could work, and
 * those of all threads. The engine runs a phase with a single task outside any parallel region, so
 * that counts as serial. CPU clocks do not depend on what else the machine is doing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static double main_in_regions;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    static __typeof__(GOMP_parallel) *run_region;
    if (!run_region)
        *(void **)&run_region = dlsym(RTLD_NEXT, "GOMP_parallel");
    main_in_regions -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
    run_region(body, data, threads, flags);
    main_in_regions += seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* The engine works alone while its clock says that the machine is busy. */
double omp_get_wtime(void) {
    return 0;
}

static void *do_nothing(void *nothing) {
    return nothing;
}

/* It also waits for that clock before it starts a process's first thread. */
__attribute__((constructor)) static void start_a_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "%f %f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID) - main_in_regions,
            seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}
