// LSTM and GRU become the IR's loop operators. A plain RNN has none, so it is unrolled.
#include "import/pt2/expressions.h"

typedef enum { LSTM, GRU, RNN_TANH, RNN_RELU } Cell;

enum { MAX_UNROLLED_STEPS = 4096 };

typedef struct {
    Value *input_weights, *weights, *input_bias, *bias; // the biases may be null
    Value *state[2];                                    // h, and for an LSTM c
    bool reversed, batch_first;
} Layer;

static int state_count(const Call *call) {
    return call->variant == LSTM ? 2 : 1;
}

static Value *unrolled(Call *call, Layer *layer, Value *shares) {
    int steps = shares->shape.dims[0];
    if (steps > MAX_UNROLLED_STEPS) refuse(call, "it has over 4096 steps");
    Values outputs = {NEW_ARRAY(call->pool, Value *, steps), steps, steps};
    Value *h = layer->state[0];
    for (int i = 0; i < steps; i++) {
        int step = layer->reversed ? steps - 1 - i : i;
        Value *share = build_slice(call->b, shares, 0, step, 1);
        h = make_binary(call, OP_ADD, share, make_linear(call, h, layer->weights, layer->bias));
        h = call->variant == RNN_TANH ? make_function(call, FN_TANH, h)
                                      : make_clamp(call, h, 0, INFINITY);
        outputs.items[step] = h;
    }
    layer->state[0] = build_reshape(call->b, h, layer->state[0]->shape);
    return make_concat(call, outputs, 0);
}

// From x [T,B,C] to every h [T,B,H], or with the batch first. The layer's state becomes the last.
static Value *run_layer(Call *call, Layer *layer, Value *x) {
    require(call, x->shape.rank == 3 && layer->weights->shape.rank == 2, "a sequence and a matrix");
    Value *shares = make_linear(call, x, layer->input_weights, layer->input_bias);
    if (call->variant != LSTM && call->variant != GRU) return unrolled(call, layer, shares);
    Value *bias = layer->bias
                      ? layer->bias
                      : build_filled(call->b->graph, F32, SHAPE(layer->weights->shape.dims[0]), 0);
    Value *inputs[] = {shares, layer->weights, bias, layer->state[0], layer->state[1]};
    Node *loop =
        build_node(call->b, call->variant == LSTM ? OP_LSTM : OP_GRU,
                   ATTRIBUTES(.transposed = layer->batch_first, .reversed = layer->reversed),
                   inputs, 3 + state_count(call));
    for (int i = 0; i < state_count(call); i++) layer->state[i] = loop->outputs.items[1 + i];
    return node_result(loop);
}

static Values arg_floats(Call *call, const char *name) {
    Values values = {0};
    if (arg_is_tensor(call, name)) {
        VEC_PUSH(call->pool, &values, arg_tensor(call, name));
    } else {
        values = arg_tensors(call, name);
    }
    for (int i = 0; i < values.count; i++)
        require(call, values.items[i] && values.items[i]->type == F32, "float tensors");
    return values;
}

static Values arg_state(Call *call, int rank) {
    Values state = arg_floats(call, "hx");
    require(call, state.count == state_count(call), "its state");
    for (int i = 0; i < state.count; i++)
        require(call, state.items[i]->shape.rank == rank, "its state");
    if (!shape_equal(&state.items[0]->shape, &state.items[state.count - 1]->shape))
        refuse(call, "it has a projection");
    return state;
}

// PyTorch 2.9 traces an LSTM's last state with an axis too many if the batch is over 1. Later nodes
// were traced with that shape too, so they cannot be trusted.
static bool misstates_last_state(const Call *call) {
    return call->outputs.count > 1 &&
           declared_tensor(call->scope, call->outputs.items[1]).shape.rank == 4;
}

static Value *import_sequence(Call *call) {
    if (arg_flag(call, "train", false) && arg_real(call, "dropout", 0) != 0)
        fail_training_mode(call);
    Values first = arg_state(call, 3), parameters = arg_floats(call, "params"), last[2] = {0};
    bool biased = arg_flag(call, "has_biases", true),
         batch_first = arg_flag(call, "batch_first", false);
    int directions = 1 + arg_flag(call, "bidirectional", false), each = biased ? 4 : 2;
    int count = first.items[0]->shape.dims[0];
    require(call, parameters.count == count * each && count % directions == 0,
            "weights for each layer");
    Value *x = arg_float(call, "self");
    require(call, x->shape.rank == 3, "a sequence");
    bool moved = batch_first && call->variant != LSTM && call->variant != GRU;
    if (moved) x = build_move_axis(call->b, x, 0, 1);

    Values outputs = {0};
    for (int index = 0; index < count; index++) {
        Value **own = parameters.items + index * each;
        Layer layer = {own[0],
                       own[1],
                       biased ? own[2] : NULL,
                       biased ? own[3] : NULL,
                       .reversed = index % directions,
                       .batch_first = batch_first};
        Shape shape = shape_without_axis(first.items[0]->shape, 0);
        for (int i = 0; i < first.count; i++)
            layer.state[i] =
                build_reshape(call->b, build_slice(call->b, first.items[i], 0, index, 1), shape);
        VEC_PUSH(call->pool, &outputs, run_layer(call, &layer, x));
        for (int i = 0; i < first.count; i++)
            VEC_PUSH(call->pool, &last[i],
                     build_reshape(call->b, layer.state[i], shape_with_rank(&shape, 3)));
        if (outputs.count < directions) continue;
        x = make_concat(call, outputs, 2);
        outputs.count = 0;
    }
    add_result(call, moved ? build_move_axis(call->b, x, 0, 1) : x);
    if (misstates_last_state(call)) {
        call->scope->importer->has_false_shapes = true;
        call->refusal = "this PyTorch exports its last state with a wrong shape; use a batch of 1, "
                        "or PyTorch 2.13 or later";
        return NULL;
    }
    for (int i = 0; i < first.count; i++) add_result(call, make_concat(call, last[i], 0));
    return NULL;
}

static Value *import_cell(Call *call) {
    Values state = arg_state(call, 2);
    Layer layer = {arg_float(call, "w_ih"), arg_float(call, "w_hh")};
    if (arg_json(call, "b_ih")) layer.input_bias = arg_float(call, "b_ih");
    if (arg_json(call, "b_hh")) layer.bias = arg_float(call, "b_hh");
    for (int i = 0; i < state.count; i++) layer.state[i] = state.items[i];
    Value *x = arg_float(call, "self");
    run_layer(call, &layer, build_reshape(call->b, x, shape_with_axis(call, x->shape, 0, 1)));
    for (int i = 0; i < state.count; i++) add_result(call, layer.state[i]);
    return NULL;
}

const Operator recurrent_operators[] = {
    {"lstm.input", import_sequence, LSTM},
    {"gru.input", import_sequence, GRU},
    {"rnn_tanh.input", import_sequence, RNN_TANH},
    {"rnn_relu.input", import_sequence, RNN_RELU},
    {"lstm_cell", import_cell, LSTM},
    {"gru_cell", import_cell, GRU},
    {"rnn_tanh_cell", import_cell, RNN_TANH},
    {"rnn_relu_cell", import_cell, RNN_RELU},
    {0},
};
