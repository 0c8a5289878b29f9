// Offers a job to the kernels, and makes a layer of the proposals worth keeping.
#include <stdlib.h>
#include <string.h>

#include "backends/cortex_m/lowering.h"
#include "base/map.h"

Kernels kernels_for(Pool *pool, Isa isa) {
    const Kernel *const lists[] = {portable_kernels, scalar_kernels, dsp_kernels, helium_kernels};
    Kernels kernels = {0};
    for (int list = 0; list <= (int)isa + 1; list++)
        for (const Kernel *kernel = lists[list]; kernel->name; kernel++)
            VEC_PUSH(pool, &kernels, kernel);
    return kernels;
}

static Operand operand_of(const Slab *slab) {
    const Place *place = &slab->view.place;
    size_t bits = place->offset | 16;
    const uint8_t *data = place->buffer ? place->buffer->data : NULL;
    return (Operand){slab->type, slab->quant, (int)(bits & -bits),
                     data ? data + place->offset : NULL};
}

Job job_new(Lowering *l, JobKind kind, const Slab *output, const Slab *inputs, int input_count) {
    Job job = {l->pool, &l->options->target, kind, l->node, operand_of(output)};
    for (int i = 0; i < input_count; i++) job.inputs[i] = operand_of(&inputs[i]);
    return job;
}

static bool is_aligned_for(const Job *job, const wick_footprint *footprint) {
    for (int i = 0; i < WICK_MAX_INPUTS; i++)
        if (footprint->input[i].rows && (int)footprint->input[i].align > job->inputs[i].align)
            return false;
    return (int)footprint->output.align <= job->output.align;
}

static bool propose(const Job *job, const Kernel *kernel, Variant *variant) {
    *variant = (Variant){.kernel = kernel, .row_multiple = 1};
    return kernel->job_kind == (int)job->kind && kernel->propose(job, variant) &&
           kernel->describe(variant->params.data, &variant->footprint) &&
           is_aligned_for(job, &variant->footprint);
}

static double variant_cycles(const Variant *variant) {
    uint32_t rows = ROUND_UP(variant->footprint.rows, (uint32_t)variant->row_multiple);
    return variant->call_cycles + variant->row_cycles * rows;
}

static int by_speed(const void *a, const void *b) {
    const Variant *left = a, *right = b;
    double difference = variant_cycles(left) - variant_cycles(right);
    return difference != 0 ? (difference > 0 ? 1 : -1)
                           : strcmp(left->kernel->name, right->kernel->name);
}

static size_t flash_bytes(const Variant *variant) {
    return variant->constants.size + (size_t)variant->kernel->code_bytes;
}

// A plan may want a slower variant for its memory, or for its cost on a single row.
static bool has_an_advantage(const Variant *slower, const Variant *faster) {
    return slower->footprint.scratch_bytes < faster->footprint.scratch_bytes ||
           flash_bytes(slower) < flash_bytes(faster) ||
           slower->footprint.rows > faster->footprint.rows ||
           slower->footprint.in_place > faster->footprint.in_place ||
           slower->call_cycles + slower->row_cycles * slower->row_multiple <
               faster->call_cycles + faster->row_cycles * faster->row_multiple;
}

static void drop_useless_variants(Layer *layer) {
    Variant *variants = layer->variants.items;
    int kept = 0;
    for (int i = 0; i < layer->variants.count; i++) {
        bool useful = true;
        for (int j = 0; j < kept; j++) useful &= has_an_advantage(&variants[i], &variants[j]);
        if (useful) variants[kept++] = variants[i];
    }
    layer->variants.count = kept;
}

static void propose_variants(const Lowering *l, const Job *job, Layer *layer) {
    Variant variant;
    if (l->options->favoured && propose(job, l->options->favoured, &variant)) {
        VEC_PUSH(l->pool, &layer->variants, variant);
        return;
    }
    for (int i = 0; i < l->kernels.count; i++)
        if (propose(job, l->kernels.items[i], &variant))
            VEC_PUSH(l->pool, &layer->variants, variant);
    if (layer->variants.count)
        qsort(layer->variants.items, (size_t)layer->variants.count, sizeof variant, by_speed);
    drop_useless_variants(layer);
}

static Bytes kept_once(Pool *pool, Map *kept, Bytes bytes) {
    if (!bytes.size) return (Bytes){0};
    void *copy = map_get_bytes(kept, bytes);
    if (!copy) map_put_bytes(kept, bytes, copy = pool_copy(pool, bytes.data, bytes.size));
    return (Bytes){copy, bytes.size};
}

// Every kernel packs the weights, and only the useful variants' copies outlast the choice.
Layer *layer_for(Lowering *l, const Job *job) {
    Layer *layer = NEW(l->pool, Layer);
    layer->node = l->node;
    Job trial = *job;
    trial.pool = pool_new(l->pool->cx);
    propose_variants(l, &trial, layer);
    Map kept = {trial.pool};
    for (int i = 0; i < layer->variants.count; i++) {
        Variant *variant = &layer->variants.items[i];
        variant->params = kept_once(l->pool, &kept, variant->params);
        variant->constants = kept_once(l->pool, &kept, variant->constants);
    }
    pool_free(trial.pool);
    return layer;
}

double layer_cycles(const Layer *layer) {
    return layer->variants.count ? variant_cycles(layer->variants.items) : INFINITY;
}

static Place aligned_place(const Slab *slab, const wick_access *access) {
    Place place = slab->view.place;
    if (!access->rows) return (Place){0};
    place.buffer->align = MAX(place.buffer->align, (int)access->align);
    return place;
}

void layer_add(Lowering *l, Layer *layer, const Slab *output, const Slab *inputs, int input_count) {
    enum { MOST_LAYERS = 1 << 18 };
    if (!layer->variants.count)
        fail(l->pool->cx, "no kernel runs %s from %s to %s at this size; try another --precision",
             l->node ? node_op_name(l->node) : "a copy", type_info[inputs->type].long_name,
             type_info[output->type].long_name);
    if (l->method->layers.count == MOST_LAYERS)
        fail(l->pool->cx, "the model is over the limit of %d kernel calls; use a smaller batch",
             MOST_LAYERS);
    for (int v = 0; v < layer->variants.count; v++) {
        const wick_footprint *footprint = &layer->variants.items[v].footprint;
        layer->output = aligned_place(output, &footprint->output);
        for (int i = 0; i < input_count; i++)
            if (footprint->input[i].rows)
                layer->inputs[i] = aligned_place(&inputs[i], &footprint->input[i]);
    }
    VEC_PUSH(l->pool, &l->method->layers, layer);
}
