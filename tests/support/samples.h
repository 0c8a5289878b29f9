// Random data for graphs, and what the reference makes of it.
#pragma once

#include "ir/graph.h"
#include "support/test.h"

void random_fill(Random *random, void *data, size_t bytes);
void *random_value(Pool *pool, Random *random, const Value *value); // extremes are frequent
// "3,-1,7": the numbers of a constant in the text form.
const char *random_numbers(Pool *pool, Random *random, int count, int low, int high);

// One buffer for each port, state included.
typedef struct {
    const void **inputs;
    void **outputs;
} Sample;

void **reference_outputs(Pool *pool, const Graph *graph, const void **inputs);
Sample random_sample(Pool *pool, Random *random, const Graph *graph);

// Fails the test, naming `what` and the first element that differs.
void assert_same_elements(const Value *value, const void *actual, const void *expected,
                          const char *what);
