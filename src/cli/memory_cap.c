// OpenBLAS's threads spin while they wait, so the command gives it none and shares out samples
// itself. OpenBLAS also maps 128 MB for each caller, and tries for ever if it cannot. So under a
// cap on the address space, the command has it take that memory first.
#ifdef __linux__
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <cblas.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"

enum { LEAST_CAP_MB = 256, SIDE = 128 }; // a smaller product may need no buffer

static cpu_set_t all_cores;

// OpenBLAS counts the cores as it loads, and the environment cannot be changed before that.
static void hide_cores(void) {
    if (sched_getaffinity(0, sizeof all_cores, &all_cores)) return;
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = hide_cores;

__attribute__((constructor)) static void after_libraries(void) {
    sched_setaffinity(0, sizeof all_cores, &all_cores);
    if (!memory_cap()) return;
    if (memory_cap() >> 20 < LEAST_CAP_MB) {
        fprintf(stderr, "wick: it needs %d MB of address space; raise ulimit -v\n", LEAST_CAP_MB);
        exit(1);
    }
    float factor[SIDE * SIDE] = {0}, product[SIDE * SIDE];
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, factor, SIDE, factor,
                SIDE, 0, product, SIDE);
}
#endif
