// Folds arithmetic with one constant for each channel, such as batch norm, into the weights and
// bias of the layer before it, or failing that of the layer after it.
#include "passes/channels.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

// Scales on a layer's inputs that differ by more than this would cost its int8 weights their bits.
enum { WIDEST_INPUT_SCALES = 16 };

// scale * x + offset
typedef struct {
    Value *x;
    const Node *node;
    const Value *constant;
    int axis; // of x, or -1 for a single number
} Affine;

static double number_at(const Affine *affine, int channel) {
    return ((const float *)affine->constant->data)[affine->axis < 0 ? 0 : channel];
}

static double scale_at(const Affine *affine, int channel) {
    switch (affine->node->op) {
    case OP_MUL: return number_at(affine, channel);
    case OP_DIV: return 1 / number_at(affine, channel);
    case OP_SUB: return affine->x == node_input(affine->node, 0) ? 1 : -1;
    default: return 1;
    }
}

static double offset_at(const Affine *affine, int channel) {
    if (affine->node->op == OP_SUB) return -scale_at(affine, channel) * number_at(affine, channel);
    return affine->node->op == OP_ADD ? number_at(affine, channel) : 0;
}

static bool match_affine(const Node *node, Affine *affine) {
    Op op = node->op;
    int at = variable_input(node);
    if (at < 0 || !(op == OP_ADD || op == OP_SUB || op == OP_MUL || (op == OP_DIV && at == 0)))
        return false;
    *affine = (Affine){node_input(node, at), node, node_input(node, 1 - at), -1};
    Shape shape = shape_with_rank(&affine->constant->shape, affine->x->shape.rank);
    float number;
    bool uniform = uniform_number(affine->constant, &number);
    for (int axis = 0; !uniform && axis < shape.rank; axis++) {
        if (shape.dims[axis] == 1) continue;
        if (affine->axis >= 0) return false;
        affine->axis = axis;
    }
    for (int i = 0; i < (affine->axis < 0 ? 1 : shape.dims[affine->axis]); i++)
        if (!isfinite(scale_at(affine, i)) || !isfinite(offset_at(affine, i))) return false;
    return true;
}

static bool is_norm(const Node *node) {
    return node->op == OP_LAYER_NORM || node->op == OP_RMS_NORM;
}

static bool has_plain_weights(const Node *node) {
    return (is_layer(node) || is_norm(node)) && node_input(node, 1)->data &&
           node_input(node, 2)->data;
}

// A copy of a constant input, to write to. Others may share the original.
static float *own_input(Graph *graph, Node *node, int index) {
    const Value *old = node_input(node, index);
    float *data = pool_copy(graph->pool, old->data, value_bytes(old));
    node_set_input(graph, node, index, build_constant(graph, F32, old->shape, (Quant){0}, data));
    return data;
}

static bool only_adds(const Affine *affine) {
    return affine->node->op != OP_MUL && affine->node->op != OP_DIV && scale_at(affine, 0) == 1;
}

// Where an axis of `value` lies in `source`, which is above it through views; -1 if nowhere.
static int axis_in(const Value *source, const Value *value, int axis) {
    for (; value != source && axis >= 0; value = node_input(value->producer, 0))
        axis = axis_before(value->producer, axis);
    return axis;
}

static void map_clamp(Attributes *a, const Affine *affine) {
    float low = (float)(a->min * scale_at(affine, 0) + offset_at(affine, 0));
    float high = (float)(a->max * scale_at(affine, 0) + offset_at(affine, 0));
    a->min = MIN(low, high);
    a->max = MAX(low, high);
}

static void fold_into_producer(const Builder *b, Node *node, const Affine *affine) {
    Value *source = above_views(affine->x);
    Node *layer = sole_source(source);
    if (!layer || !has_plain_weights(layer)) return;
    // The layer's clamp can follow one number, but not one for each channel.
    if (has_clamp(layer) && (affine->axis >= 0 || scale_at(affine, 0) == 0)) return;
    if (affine->axis >= 0 && axis_in(source, affine->x, affine->axis) != source->shape.rank - 1)
        return;

    int channels = shape_last(&source->shape);
    int depth = value_elements(node_input(layer, 1)) / channels;
    float *weights = only_adds(affine) ? NULL : own_input(b->graph, layer, 1);
    float *bias = own_input(b->graph, layer, 2);
    for (int c = 0; c < channels; c++) {
        double scale = scale_at(affine, c);
        for (int i = 0; weights && i < depth; i++) weights[c * depth + i] *= scale;
        bias[c] = (float)(bias[c] * scale + offset_at(affine, c));
    }
    if (has_clamp(layer)) map_clamp(&layer->attributes, affine);
    if (has_clamp(node)) {
        Attributes clamp = ATTRIBUTES(.min = node->attributes.min, .max = node->attributes.max);
        absorb_node(b->graph, layer, node, BUILD(b, OP_CLAMP, clamp, affine->x));
    } else {
        absorb_node(b->graph, layer, node, affine->x);
    }
}

static bool suits_consumer(const Node *layer, const Affine *affine) {
    bool pads = reads_padding(layer);
    double least = INFINITY, most = 0;
    for (int c = 0; c < shape_last(&node_input(layer, 0)->shape); c++) {
        if (pads && offset_at(affine, c) != 0) return false; // the padding would get the offset too
        least = fmin(least, fabs(scale_at(affine, c)));
        most = fmax(most, fabs(scale_at(affine, c)));
    }
    return most <= WIDEST_INPUT_SCALES * least;
}

static bool fold_into_consumer(Graph *graph, Node *layer) {
    Value *source = above_views(node_input(layer, 0));
    Node *node = sole_source(source);
    Affine affine;
    if (!node || has_clamp(node) || !match_affine(node, &affine)) return false;
    int axis = axis_in(source, node_input(layer, 0), node_input(layer, 0)->shape.rank - 1);
    if ((affine.axis >= 0 && affine.axis != axis) || !suits_consumer(layer, &affine)) return false;

    Filters filters = filters_of(layer);
    float *weights = own_input(graph, layer, 1), *bias = own_input(graph, layer, 2);
    for (int filter = 0; filter < filters.count; filter++) {
        double sum = bias[filter];
        for (int i = 0; i < filters.depth; i++, weights++) {
            int channel = first_input(&filters, filter) + i % filters.group_inputs;
            sum += *weights * offset_at(&affine, channel);
            *weights *= scale_at(&affine, channel);
        }
        bias[filter] = (float)sum;
    }
    for (Value *v = node_input(layer, 0); v != source; v = node_input(v->producer, 0))
        v->name = NULL;
    node_absorb_origin(graph, layer, node);
    value_replace_uses(graph, source, affine.x);
    node_remove(graph, node);
    return true;
}

void fold_affine(const Builder *b, Node *node) {
    Affine affine;
    if (match_affine(node, &affine)) fold_into_producer(b, node, &affine);
    if (has_plain_weights(node) && !is_norm(node))
        while (fold_into_consumer(b->graph, node)) continue;
}
