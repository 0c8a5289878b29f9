// Sets to zero the weights that cannot change a result: those that read a constant channel, whose
// share moves into the bias, and those of a filter whose every possible sum gives one code.
// prune_channels then removes what nothing reads.
#include <string.h>

#include "eval/eval.h"
#include "ir/arithmetic.h"
#include "passes/channels.h"
#include "passes/passes.h"

typedef struct {
    bool fixed;       // no input of the graph affects it, though it may differ from place to place
    double low, high; // if so, its codes
} Channel;

typedef struct {
    Channel *channels;
    const void *sample; // right in the fixed channels
} Known;

typedef struct {
    Graph *graph;
    Pool *scratch;
    Known *known; // by value id
} Folder;

static Channel channel_of(const Folder *folder, const Value *value, int index) {
    if (value->data) return (Channel){true, -INFINITY, INFINITY};
    const Channel *channels = folder->known[value->id].channels;
    return channels ? channels[index] : (Channel){0};
}

// What a layer may see in each input channel, less the zero point.
static Channel *layer_inputs(const Folder *folder, const Node *layer) {
    const Value *x = node_input(layer, 0);
    Channel *inputs = NEW_ARRAY(folder->scratch, Channel, shape_last(&x->shape));
    for (int c = 0; c < shape_last(&x->shape); c++) {
        Channel in = channel_of(folder, x, c);
        in.low = fmax(in.fixed ? in.low : -INFINITY, (double)type_info[x->type].min);
        in.high = fmin(in.fixed ? in.high : INFINITY, (double)type_info[x->type].max);
        in.low -= x->quant.zero_point;
        in.high -= x->quant.zero_point;
        // Padding is zero, and so is what a weight that is dropped would have read.
        if (in.low < in.high || reads_padding(layer))
            in = (Channel){in.fixed, fmin(in.low, 0), fmax(in.high, 0)};
        inputs[c] = in;
    }
    return inputs;
}

static bool fits_int32(double number) {
    return number >= INT32_MIN && number <= INT32_MAX;
}

static int64_t code_for_sum(const Node *layer, int filter, double sum) {
    CodeRange range = clamp_codes(layer);
    int64_t code = rescale_apply((int64_t)sum, product_rescale(layer, filter),
                                 layer->attributes.rounding, accumulator_is_wide(layer));
    return CLAMP(code + node_result(layer)->quant.zero_point, range.min, range.max);
}

// Rewrites one filter in place. True if no input of the graph affects it.
static bool fold_filter(const Node *layer, const Channel *inputs, int filter, int8_t *weights,
                        double *bias) {
    Filters filters = filters_of(layer);
    inputs += first_input(&filters, filter);
    double constant = *bias, low = 0, high = 0;
    bool fixed = true, reads_constants = false;
    for (const int8_t *tap = weights; tap < weights + filters.depth; tap += filters.group_inputs) {
        for (int c = 0; c < filters.group_inputs; c++) {
            const Channel *in = &inputs[c];
            double at_low = tap[c] * in->low, at_high = tap[c] * in->high;
            if (in->low == in->high) {
                constant += at_low;
                reads_constants = true;
                continue;
            }
            low += MIN(at_low, at_high);
            high += at_low + at_high - MIN(at_low, at_high);
            fixed &= in->fixed | !tap[c];
        }
    }
    if (!fits_int32(constant + low) || !fits_int32(constant + high)) return fixed;
    bool saturated =
        code_for_sum(layer, filter, constant + low) == code_for_sum(layer, filter, constant + high);
    for (int i = 0; (saturated || reads_constants) && i < filters.depth; i++) {
        const Channel *in = &inputs[i % filters.group_inputs];
        if (saturated || in->low == in->high) weights[i] = 0;
    }
    *bias = constant;
    return fixed || saturated;
}

static void replace_data(Graph *graph, Node *node, int index, const void *data) {
    const Value *old = node_input(node, index);
    if (!memcmp(old->data, data, value_bytes(old))) return;
    data = pool_copy(graph->pool, data, value_bytes(old));
    node_set_input(graph, node, index,
                   build_constant(graph, old->type, old->shape, old->quant, data));
}

static void fold_layer(const Folder *folder, Node *layer, Channel *outputs) {
    const Value *w = node_input(layer, 1), *b = node_input(layer, 2);
    int8_t *weights = pool_copy(folder->scratch, w->data, value_bytes(w));
    void *biases = pool_copy(folder->scratch, b->data, value_bytes(b));
    const Channel *inputs = layer_inputs(folder, layer);
    Filters filters = filters_of(layer);
    for (int f = 0; f < filters.count; f++) {
        double old = element_get(b->type, biases, f), bias = old;
        outputs[f].fixed = fold_filter(layer, inputs, f, weights + f * filters.depth, &bias);
        if (bias != old) element_set(b->type, biases, f, bias);
    }
    replace_data(folder->graph, layer, 1, weights);
    replace_data(folder->graph, layer, 2, biases);
}

static void pass_through(const Folder *folder, const Node *node, Channel *outputs, int count) {
    for (int c = 0; c < count; c++) outputs[c].fixed = true;
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *x = node_input(node, i);
        int own = shape_last(&x->shape);
        for (int c = 0; c < MAX(own, count); c++)
            outputs[c % count].fixed &= channel_of(folder, x, c % own).fixed;
    }
}

// The reference finds the codes of the fixed channels, from zeros wherever they do not matter.
static void measure(const Folder *folder, const Node *node, Channel *outputs, int count) {
    const Value *y = node_result(node);
    const void **inputs = NEW_ARRAY(folder->scratch, const void *, node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *x = node_input(node, i);
        inputs[i] = x->data ? x->data : folder->known[x->id].sample;
        if (!inputs[i]) inputs[i] = pool_alloc(folder->scratch, value_bytes(x), 1);
    }
    void *sample = pool_alloc(folder->scratch, value_bytes(y), 1);
    evaluate_node(folder->scratch->cx, node, inputs, &sample);
    for (int i = 0, elements = value_elements(y); i < elements; i++) {
        Channel *channel = &outputs[i % count];
        double code = element_get(y->type, sample, i);
        channel->low = i < count ? code : fmin(channel->low, code);
        channel->high = i < count ? code : fmax(channel->high, code);
    }
    folder->known[y->id] = (Known){outputs, sample};
}

void fold_constant_channels(const PassCall *call, Graph *graph) {
    Folder folder = {graph, call->scratch, NEW_ARRAY(call->scratch, Known, graph->value_ids)};
    FOR_EACH_NODE (node, graph) {
        int count = shape_last(&node_result(node)->shape), fixed = 0;
        Channel *outputs = NEW_ARRAY(call->scratch, Channel, count);
        if (has_int8_filters(node))
            fold_layer(&folder, node, outputs);
        else if (keeps_channels(node))
            pass_through(&folder, node, outputs, count);
        for (int c = 0; c < count; c++) fixed += outputs[c].fixed;
        if (fixed) measure(&folder, node, outputs, count);
    }
}
