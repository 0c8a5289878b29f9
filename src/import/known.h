// Evaluates expressions of constants on demand, for operators that need an index or a mask now.
#pragma once

#include "ir/graph.h"

typedef struct {
    Pool *pool;
    const Graph *graph;
    VEC(const void *) by_id;
} Known;

// The contents of a value that depends on constants alone, or else null. They are in the pool.
const void *known_contents(Known *known, const Value *value);
