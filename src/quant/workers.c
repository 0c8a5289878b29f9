#include "quant/workers.h"

#include <cblas.h>
#include <pthread.h>

#include "base/process.h"

static void free_context(void *cx) {
    context_free(cx);
}

static void restore_blas_threads(void *threads) {
    openblas_set_num_threads(*(int *)threads);
}

typedef struct {
    Pool **pool;
    Context *cx;
    Job *job;
    void *user;
    int first, step, end;
    bool failed, threaded;
    pthread_t thread;
} Share;

void use_one_blas_thread(Pool *pool) {
    int *blas_threads = NEW(pool, int);
    *blas_threads = openblas_get_num_threads();
    pool_defer(pool, restore_blas_threads, blas_threads);
    openblas_set_num_threads(1);
}

Workers *workers_new(Pool *pool, int threads) {
    use_one_blas_thread(pool);
    Workers *workers = NEW(pool, Workers);
    // Each thread makes OpenBLAS map a buffer, and it hangs if a cap refuses one.
    if (threads <= 0) threads = memory_cap() ? 1 : core_count();
    *workers = (Workers){pool->cx, MIN(threads, MAX_WORKERS)};
    for (int i = 0; i < workers->count; i++) {
        workers->contexts[i] = context_new();
        if (!workers->contexts[i]) fail(pool->cx, "out of memory");
        pool_defer(pool, free_context, workers->contexts[i]);
    }
    return workers;
}

static void *run_share(void *argument) {
    Share *share = argument;
    Guard guard;
    if (CATCH(share->cx, &guard)) {
        share->failed = true;
        return NULL;
    }
    if (!*share->pool) *share->pool = pool_new(share->cx);
    for (int i = share->first; i < share->end; i += share->step)
        share->job(share->user, *share->pool, i);
    guard_leave(share->cx);
    return NULL;
}

void workers_run(Workers *workers, int jobs, Job *job, void *user) {
    Share shares[MAX_WORKERS];
    int count = MIN(jobs, workers->count);
    for (int i = 0; i < count; i++) {
        Share *share = &shares[i];
        *share =
            (Share){&workers->pools[i], workers->contexts[i], job, user, i, workers->count, jobs};
        share->threaded = i && !pthread_create(&share->thread, NULL, run_share, share);
    }
    for (int i = 0; i < count; i++) {
        if (shares[i].threaded)
            pthread_join(shares[i].thread, NULL);
        else
            run_share(&shares[i]);
    }
    for (int i = 0; i < count; i++)
        if (shares[i].failed) fail(workers->cx, "%s", shares[i].cx->error);
}
