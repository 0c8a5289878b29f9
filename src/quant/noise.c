#include "quant/noise.h"

#include "quant/compare.h"

// A large layer's ratio is steady from one sample, so large models need few.
static int samples_needed(const Program *program) {
    const double budget = 2e5; // of activations
    double elements = 1;
    for (int i = 0; i < program->methods.count; i++) {
        FOR_EACH_NODE (node, program->methods.items[i])
            elements += value_elements(node_result(node));
    }
    return (int)CLAMP(budget / elements, 1, 16);
}

static Map ratios_by_name(Pool *pool, const Fidelity *fidelities, int count) {
    Map ratios = {pool};
    for (int i = 0; i < count; i++) {
        if (!fidelities[i].name || fidelities[i].signal == 0) continue;
        double *decibels = NEW(pool, double);
        *decibels = sqnr_of(&fidelities[i]);
        map_put(&ratios, fidelities[i].name, decibels);
    }
    return ratios;
}

const Noise *measure_noise(const Program *source, const Program *quantised,
                           const Dataset *const *data) {
    int count = quantised->methods.count, limit = samples_needed(source);
    bool was_quantised = false;
    for (int i = 0; i < count; i++)
        was_quantised |= data[i] && source->methods.items[i] != quantised->methods.items[i];
    if (!was_quantised) return NULL;

    Pool *pool = quantised->pool, *scratch = pool_new(pool->cx);
    const Comparison *comparisons = compare_methods(
        scratch, source, quantised, (Sampling){"measuring layers", data, limit}, true);
    Noise *noise = NEW(pool, Noise);
    noise->methods = NEW_ARRAY(pool, MethodNoise, count);
    for (int i = 0; i < count; i++) {
        const Comparison *found = &comparisons[i];
        noise->methods[i] =
            (MethodNoise){data[i] ? MIN(data[i]->count, limit) : 0,
                          ratios_by_name(pool, found->layers.items, found->layers.count),
                          ratios_by_name(pool, found->outputs.items, found->outputs.count)};
    }
    pool_free(scratch);
    return noise;
}
