// Rounds the weights of convolutions and linear layers. Each weight's error is passed to those not
// yet rounded, in proportion to how their inputs vary together (the GPTQ method of Frantar et al.),
// and the bias takes up what is left on average.
#include <cblas.h>
#include <string.h>

#include "eval/patches.h"
#include "eval/vectors.h"
#include "quant/draft.h"
#include "quant/workers.h"

enum { WEIGHT_LIMIT = 127, LARGEST_BLOCK = 288, FEWEST_ROWS = 32, SAMPLE_ELEMENTS = 1 << 26 };
enum { GROUPED_ELEMENTS = 1 << 20, FILTERS_AT_ONCE = 64 };

// Errors pass within a block: every tap of some channels. Larger ones cost more than they give.
static int block_depth(const Patches *patches) {
    int blocks = CEIL_DIV(patches->depth, MAX(LARGEST_BLOCK / patches->window.taps, 1));
    return CEIL_DIV(patches->depth, blocks);
}

static bool needs_rounding(const Draft *draft, const Node *node) {
    return is_filter(node) && node_facts(draft, node)->precision != F32 &&
           !facts_of(draft, node_input(node, 1))->codes;
}

static int wanted_rows(const Draft *draft, const Node *node, const Patches *patches, int samples) {
    if (facts_of(draft, node_input(node, 1))->shared || patches->window.taps > LARGEST_BLOCK)
        return 0;
    int size = block_depth(patches) * patches->window.taps;
    int rows = CLAMP(8 * size, 512, 2048);
    // Each group has rows of its own, so wide depthwise layers would fill most of the memory.
    if (patches->groups > 1)
        rows = MIN(rows, MAX(16 * size, GROUPED_ELEMENTS / patches->groups / patches->length));
    return (int)MIN(rows, (int64_t)samples * patches->positions);
}

void plan_patch_samples(Draft *draft) {
    Pool *pool = pool_new(draft->pool->cx);
    double elements = 0;
    for (int i = 0; i < draft->program->methods.count; i++) {
        FOR_EACH_NODE (node, draft->program->methods.items[i]) {
            if (!draft->data[i] || !needs_rounding(draft, node)) continue;
            Patches patches = patches_of(pool, node);
            int rows = wanted_rows(draft, node, &patches, draft->data[i]->count);
            node_facts(draft, node)->patches =
                (PatchSample){.rows = rows, .width = patches.groups * patches.length};
            elements += (double)rows * patches.groups * patches.length;
        }
    }
    FOR_EACH_DRAFT_NODE (node, draft) {
        PatchSample *sample = &node_facts(draft, node)->patches;
        if (elements > SAMPLE_ELEMENTS)
            sample->rows = (int)(sample->rows * (SAMPLE_ELEMENTS / elements));
        if (sample->rows < FEWEST_ROWS) sample->rows = 0;
        if (sample->rows)
            sample->data = NEW_ARRAY(draft->pool, float, (size_t)sample->rows * sample->width);
    }
    pool_free(pool);
}

typedef struct {
    const Draft *draft;
    Patches patches;
    const PatchSample *sample;
    const float *weights;
    float *scales;
    int8_t *codes;
    // Of the current block:
    int size, *columns; // where in a patch each of its weights is, in the order of rounding
    float *inputs;      // [rows, size]
    float *factor;      // [size, size]
    float *errors;
} Layer;

static int8_t nearest_code(float steps) {
    float rounded = rintf(steps);
    rounded = rounded > -WEIGHT_LIMIT ? rounded : -WEIGHT_LIMIT;
    return (int8_t)(rounded < WEIGHT_LIMIT ? rounded : WEIGHT_LIMIT);
}

static void copy_block_inputs(Layer *layer, int group) {
    const PatchSample *sample = layer->sample;
    const float *patches = sample->data + (size_t)group * sample->rows * layer->patches.length;
    int size = layer->size;
    float means[LARGEST_BLOCK] = {0};
    for (size_t row = 0; row < (size_t)sample->rows; row++)
        for (int i = 0; i < size; i++)
            means[i] += layer->inputs[row * size + i] =
                patches[row * layer->patches.length + layer->columns[i]];
    if (!refines(layer->draft, REFINE_BIAS)) return;
    for (int i = 0; i < size; i++) means[i] /= (float)sample->rows;
    for (size_t row = 0; row < (size_t)sample->rows; row++)
        for (int i = 0; i < size; i++) layer->inputs[row * size + i] -= means[i];
}

// Factors the inputs' damped covariance as L' D L, with ones on the diagonal of the lower triangle
// L. The output's error is then the sum over i of D[i] * (e[i] + sum(L[i][j] * e[j] for j < i))^2.
static bool factor_covariance(const Layer *layer) {
    int size = layer->size, rows = layer->sample->rows;
    float *h = layer->factor;
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, size, rows, 1, layer->inputs, size, 0, h,
                size);
    double mean = 0;
    for (int i = 0; i < size; i++) mean += h[i * size + i] / (double)size;
    if (!(mean > 0 && isfinite(mean))) return false;
    // Few rows show likenesses that are only chance.
    double doubt = 0.3 * size / rows;
    for (int i = 0; i < size; i++)
        h[i * size + i] += (float)(doubt * h[i * size + i] + 0.01 * mean);
    for (int i = size - 1; i > 0; i--) {
        float *row = h + i * size, pivot = row[i];
        if (!(pivot > 0)) return false;
        cblas_ssyr(CblasRowMajor, CblasLower, i, -1 / pivot, row, 1, h, size);
        cblas_sscal(i, 1 / pivot, row, 1);
    }
    return true;
}

// Rounds the block in several filters side by side, so that none waits for its last error.
WIDE_VECTORS static void round_block(const Layer *layer, int first_filter, int count) {
    float *restrict errors = layer->errors; // [size, count], and at first the weights in steps
    const float *scales = layer->scales + first_filter;
    size_t length = layer->patches.length, first = first_filter * length;
    for (int f = 0; f < count; f++)
        for (int i = 0; i < layer->size; i++)
            errors[i * count + f] = layer->weights[first + f * length + layer->columns[i]];
    int8_t codes[LARGEST_BLOCK][FILTERS_AT_ONCE];
    for (int i = 0; i < layer->size; i++) {
        float carried[FILTERS_AT_ONCE] = {0};
        cblas_sgemv(CblasRowMajor, CblasTrans, i, count, 1, errors, count,
                    layer->factor + i * layer->size, 1, 1, carried, 1);
        for (int f = 0; f < count; f++) {
            float steps = errors[i * count + f] / scales[f];
            // Pruned weights stay pruned.
            codes[i][f] = (int8_t)(nearest_code(steps + carried[f]) * (steps != 0));
            errors[i * count + f] = steps - (float)codes[i][f];
        }
    }
    for (int f = 0; f < count; f++)
        for (int i = 0; i < layer->size; i++)
            layer->codes[first + f * length + layer->columns[i]] = codes[i][f];
}

static void compensate_errors(Layer *layer, Pool *pool) {
    const Patches *p = &layer->patches;
    int depth = block_depth(p), largest = depth * p->window.taps;
    layer->columns = NEW_ARRAY(pool, int, largest);
    layer->inputs = NEW_ARRAY(pool, float, largest * layer->sample->rows);
    layer->factor = NEW_ARRAY(pool, float, largest *largest);
    layer->errors = NEW_ARRAY(pool, float, largest *FILTERS_AT_ONCE);
    for (int group = 0; group < p->groups; group++) {
        for (int first = 0; first < p->depth; first += depth) {
            layer->size = 0;
            for (int c = first; c < MIN(first + depth, p->depth); c++)
                for (int tap = 0; tap < p->window.taps; tap++)
                    layer->columns[layer->size++] = tap * p->depth + c;
            copy_block_inputs(layer, group);
            if (!factor_covariance(layer)) continue;
            for (int i = 0; i < p->filters; i += FILTERS_AT_ONCE)
                round_block(layer, group * p->filters + i, MIN(p->filters - i, FILTERS_AT_ONCE));
        }
    }
}

// How often each tap reads the input and not the padding.
static double *tap_shares(Pool *pool, Patches *p) {
    double *shares = NEW_ARRAY(pool, double, p->window.taps);
    for (int position = 0; position < p->positions; position++) {
        window_move(&p->window, position);
        for (int tap = 0; tap < p->window.taps; tap++)
            shares[tap] += (p->window.sources[tap] >= 0) / (double)p->positions;
    }
    return shares;
}

static void correct_bias(Layer *layer, Pool *pool, const Statistics *input, float *bias) {
    Patches *p = &layer->patches;
    const double *shares = tap_shares(pool, p);
    size_t at = 0;
    for (int filter = 0; filter < p->groups * p->filters; filter++) {
        const double *sums = input->sums + filter / p->filters * p->depth;
        double drift = 0;
        for (int tap = 0; tap < p->window.taps; tap++)
            for (int c = 0; c < p->depth; c++, at++)
                drift += (layer->weights[at] - (double)layer->codes[at] * layer->scales[filter]) *
                         sums[c] * shares[tap];
        if (isfinite(drift)) bias[filter] += (float)(drift / (double)input->rows);
    }
}

static void round_layer(void *user, Pool *worker, int index) {
    const Draft *draft = user;
    const Node *node = draft->nodes.items[index];
    Facts *facts = node_facts(draft, node);
    if (!facts->adjusted) return;
    const Value *codes = facts_of(draft, node_input(node, 1))->codes;
    Pool *pool = pool_new(worker->cx);
    Layer layer = {draft,
                   patches_of(pool, node),
                   &facts->patches,
                   node_input(node, 1)->data,
                   (float *)codes->quant.scales,
                   (int8_t *)codes->data};
    const Statistics *input = &facts_of(draft, node_input(node, 0))->statistics;
    if (facts->patches.rows) compensate_errors(&layer, pool);
    if (refines(draft, REFINE_BIAS) && input->rows)
        correct_bias(&layer, pool, input, facts->adjusted);
    pool_free(pool);
}

WIDE_VECTORS static float round_to_nearest(const float *row, int length, int8_t *restrict codes) {
    uint32_t top = 0; // magnitudes are ordered as their bits are
    for (int i = 0; i < length; i++) {
        uint32_t bits;
        memcpy(&bits, row + i, sizeof bits);
        top = MAX(top, bits & INT32_MAX);
    }
    float greatest;
    memcpy(&greatest, &top, sizeof greatest);
    float scale = fmaxf(greatest / WEIGHT_LIMIT, 1e-30f);
    for (int i = 0; i < length; i++) codes[i] = nearest_code(row[i] / scale);
    return scale;
}

Value *nearest_weights(Pool *pool, const Node *node) {
    const Value *weights = node_input(node, 1);
    int filters = weights->shape.dims[0], length = value_elements(weights) / filters;
    float *scales = NEW_ARRAY(pool, float, filters);
    int8_t *codes = NEW_ARRAY(pool, int8_t, value_elements(weights));
    for (int filter = 0; filter < filters; filter++)
        scales[filter] = round_to_nearest((const float *)weights->data + filter * length, length,
                                          codes + filter * length);
    Value *result = NEW(pool, Value);
    *result = (Value){.type = I8, .shape = weights->shape, .quant.scales = scales, .data = codes};
    return result;
}

void round_weights(Draft *draft) {
    FOR_EACH_DRAFT_NODE (node, draft) {
        if (!needs_rounding(draft, node)) continue;
        const Value *bias = node_input(node, 2);
        facts_of(draft, node_input(node, 1))->codes = nearest_weights(draft->pool, node);
        node_facts(draft, node)->adjusted = pool_copy(draft->pool, bias->data, value_bytes(bias));
    }
    Pool *pool = pool_new(draft->pool->cx);
    workers_run(workers_new(pool, draft->options->threads), draft->nodes.count, round_layer, draft);
    pool_free(pool);
}
