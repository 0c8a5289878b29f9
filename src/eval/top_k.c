#include <stdlib.h>

#include "eval/operators.h"

typedef struct {
    double key; // the lowest comes first
    int nan_key, position;
} Entry;

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->nan_key != b->nan_key) return a->nan_key - b->nan_key;
    return a->key < b->key ? -1 : a->key > b->key ? 1 : a->position - b->position;
}

void evaluate_top_k(const Call *call) {
    const Attributes *a = &call->node->attributes;
    const Shape *shape = &node_input(call->node, 0)->shape;
    int size = shape->dims[a->axis], kept = a->shape.dims[a->axis], sign = a->reversed ? 1 : -1;
    int inner = shape_product(shape, a->axis + 1, shape->rank);
    double *run = NEW_ARRAY(call->pool, double, size);
    Entry *entries = NEW_ARRAY(call->pool, Entry, size);
    int32_t *out = call->outputs[0];
    for (int at = 0; at < shape_elements(shape) / size; at++) {
        size_t outer = at / inner;
        load_run(call, 0, outer * size * inner + at % inner, inner, size, run);
        for (int i = 0; i < size; i++)
            entries[i] = (Entry){sign * run[i], isnan(run[i]) ? sign : 0, i};
        qsort(entries, size, sizeof *entries, compare_entries);
        for (int i = 0; i < kept; i++)
            out[(outer * kept + i) * inner + at % inner] = entries[i].position;
    }
}
