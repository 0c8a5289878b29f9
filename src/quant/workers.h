// Runs jobs on several threads. Each has a context of its own, so a job may allocate and fail().
#pragma once

#include "base/pool.h"

// Until the pool is freed. BLAS sums in an order that depends on its own thread count, and its
// threads spend more on waiting than products this small gain.
void use_one_blas_thread(Pool *pool);

enum { MAX_WORKERS = 16 }; // each holds a model's activations

typedef struct {
    Context *cx;
    int count;
    Context *contexts[MAX_WORKERS];
    Pool *pools[MAX_WORKERS]; // freed with the pool that workers_new() took
} Workers;
Workers *workers_new(Pool *pool, int threads); // 0 for one on each core

// Job i runs on worker i % workers->count, and is given its pool. The first failure is passed on.
typedef void Job(void *user, Pool *pool, int index);
void workers_run(Workers *workers, int jobs, Job *job, void *user);
