// Streams data through programs on all cores, with a result that does not depend on their number.
#pragma once

#include "quant/runner.h"

typedef struct {
    const char *task;           // for progress()
    const Dataset *const *data; // for each method, or null to leave it out
    int limit;                  // the most samples of each method; 0 for all
    int threads;
} Sampling;

typedef struct {
    int method, index, count; // this is the index-th of the method's `count` samples
    void **inputs;            // the user's, in the source's type and shape
} Sample;

typedef struct {
    void *user;
    // On a worker: makes its state, and then uses it for each of its samples.
    void *(*start)(void *user, Pool *pool);
    void (*run)(void *state, const Sample *sample);
    // On the caller's thread: after each sample, in order, and once at the end. Either may be null.
    void (*collect)(void *state, const Sample *sample);
    void (*finish)(void *state);
} Visitor;

// A program with state has one worker, which calls the methods in turn for each sample.
void visit_samples(const Program *program, Sampling sampling, Visitor visitor);

// Encodes the sample and calls its method.
void run_sample(Context *cx, Runner *runner, const Graph *graph, const Sample *sample,
                Observer *observe, void *user);

void **read_inputs(Pool *pool, const Graph *graph, const Dataset *data, int sample);
bool has_state(const Program *program);
bool calls_user_code(const Program *program); // which need not be safe on several threads
