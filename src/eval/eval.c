#include "eval/eval.h"

#include <string.h>

#include "eval/operators.h"

static void evaluate_reshape(const Call *call) {
    memcpy(call->outputs[0], call->inputs[0], value_bytes(node_result(call->node)));
}

static void evaluate_custom(const Call *call) {
    const CustomOp *custom = call->node->custom;
    if (!custom || !custom->evaluate)
        fail(call->pool->cx,
             "%s: the custom operator '%s' has no host function here; use --on qemu, or a "
             "program that defines it with wick_custom_op_new()",
             node_label(call->node), node_op_name(call->node));
    custom->evaluate(custom->user, call->node, call->inputs, call->outputs);
}

static void evaluate_npu(const Call *call) {
    const NpuRegion *region = call->node->npu;
    if (!region || !region->source)
        fail(call->pool->cx,
             "the model came compiled for an NPU, so the host cannot run it; run it "
             "on the device, or start from the model before Vela");
    evaluator_run(evaluator_new(call->pool, region->source), call->inputs, call->outputs, NULL,
                  NULL);
}

// An operator with no row here is pointwise.
static void (*const references[OP_COUNT])(const Call *) = {
    [OP_CONV] = evaluate_weighted,
    [OP_CONV_TRANSPOSE] = evaluate_weighted,
    [OP_LINEAR] = evaluate_weighted,
    [OP_MATMUL] = evaluate_matmul,
    [OP_CONVERT] = evaluate_convert,
    [OP_MAX_POOL] = evaluate_pool,
    [OP_AVERAGE_POOL] = evaluate_pool,
    [OP_RESIZE_NEAREST] = evaluate_rearrangement,
    [OP_RESIZE_BILINEAR] = evaluate_bilinear,
    [OP_MEAN] = evaluate_reduction,
    [OP_SUM] = evaluate_reduction,
    [OP_REDUCE_MAX] = evaluate_reduction,
    [OP_REDUCE_MIN] = evaluate_reduction,
    [OP_ARGMAX] = evaluate_argmax,
    [OP_TOP_K] = evaluate_top_k,
    [OP_SOFTMAX] = evaluate_softmax,
    [OP_LAYER_NORM] = evaluate_norm,
    [OP_RMS_NORM] = evaluate_norm,
    [OP_LSTM] = evaluate_recurrent,
    [OP_GRU] = evaluate_recurrent,
    [OP_RESHAPE] = evaluate_reshape,
    [OP_PERMUTE] = evaluate_rearrangement,
    [OP_BROADCAST] = evaluate_rearrangement,
    [OP_SLICE] = evaluate_rearrangement,
    [OP_CONCAT] = evaluate_concat,
    [OP_PAD] = evaluate_rearrangement,
    [OP_GATHER] = evaluate_gather,
    [OP_CUSTOM] = evaluate_custom,
    [OP_NPU] = evaluate_npu,
};

void evaluate_node(Context *cx, const Node *node, const void *const *inputs, void *const *outputs) {
    Call call = {pool_new(cx), node, inputs, outputs};
    (references[node->op] ? references[node->op] : evaluate_pointwise)(&call);
    pool_free(call.pool);
}

typedef struct {
    size_t bytes;
    int readers; // those still to run
    void *data;
} Buffer;

struct Evaluator {
    Pool *pool;
    const Graph *graph;
    Buffer **buffers;   // by value id, for results
    const void **given; // by value id, for the graph's inputs
    const void **inputs;
    void **outputs;
};

typedef VEC(Buffer *) Buffers;

// The free buffer that is nearest in size, grown if need be.
static Buffer *take_buffer(Pool *pool, Buffers *buffers, const Value *value) {
    size_t bytes = value_bytes(value), least_gap = SIZE_MAX;
    Buffer *best = NULL;
    for (int i = 0; i < buffers->count; i++) {
        Buffer *buffer = buffers->items[i];
        size_t gap = MAX(buffer->bytes, bytes) - MIN(buffer->bytes, bytes);
        if (!buffer->readers && gap < least_gap) best = buffer, least_gap = gap;
    }
    if (!best) VEC_PUSH(pool, buffers, best = NEW(pool, Buffer));
    best->bytes = MAX(best->bytes, bytes);
    best->readers = value_use_count(value) + 1; // its producer holds it too
    return best;
}

Evaluator *evaluator_new(Pool *pool, const Graph *graph) {
    Evaluator *e = NEW(pool, Evaluator);
    *e = (Evaluator){pool, graph, NEW_ARRAY(pool, Buffer *, graph->value_ids),
                     NEW_ARRAY(pool, const void *, graph->value_ids)};
    Buffers buffers = {0};
    int most_operands = 0;
    FOR_EACH_NODE (node, graph) {
        Value **results = node->outputs.items;
        for (int i = 0; i < node->outputs.count; i++)
            e->buffers[results[i]->id] = take_buffer(pool, &buffers, results[i]);
        for (int i = 0; i < node->outputs.count; i++) e->buffers[results[i]->id]->readers--;
        for (int i = 0; i < node->inputs.count; i++)
            if (node_input(node, i)->producer) e->buffers[node_input(node, i)->id]->readers--;
        most_operands = MAX(most_operands, MAX(node->inputs.count, node->outputs.count));
    }
    for (int i = 0; i < buffers.count; i++)
        buffers.items[i]->data = pool_alloc(pool, buffers.items[i]->bytes, 1);
    e->inputs = NEW_ARRAY(pool, const void *, most_operands);
    e->outputs = NEW_ARRAY(pool, void *, most_operands);
    return e;
}

const void *evaluator_data(const Evaluator *e, const Value *value) {
    if (value->data) return value->data;
    return value->producer ? e->buffers[value->id]->data : e->given[value->id];
}

void evaluator_run(Evaluator *e, const void *const *inputs, void *const *outputs, Observer *observe,
                   void *user) {
    const Graph *graph = e->graph;
    for (int i = 0; i < graph->inputs.count; i++) {
        e->given[graph->inputs.items[i].value->id] = inputs[i];
        if (observe) observe(user, graph->inputs.items[i].value, inputs[i]);
    }
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->inputs.count; i++)
            e->inputs[i] = evaluator_data(e, node_input(node, i));
        for (int i = 0; i < node->outputs.count; i++)
            e->outputs[i] = e->buffers[node->outputs.items[i]->id]->data;
        evaluate_node(e->pool->cx, node, e->inputs, e->outputs);
        for (int i = 0; observe && i < node->outputs.count; i++)
            observe(user, node->outputs.items[i], e->outputs[i]);
    }
    for (int i = 0; i < graph->outputs.count; i++) {
        const Value *value = graph->outputs.items[i].value;
        memmove(outputs[i], evaluator_data(e, value), value_bytes(value));
    }
}
