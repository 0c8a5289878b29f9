// Operators that combine a window or whole axes: pools, bilinear resize, reductions and argmax.
#include "eval/operators.h"
#include "eval/patches.h"
#include "eval/vectors.h"

static void fill(double *run, int count, double number) {
    for (int i = 0; i < count; i++) run[i] = number;
}

static double identity_of(Op op) {
    if (op == OP_REDUCE_MIN) return INFINITY;
    return op == OP_REDUCE_MAX || op == OP_MAX_POOL ? -INFINITY : 0;
}

WIDE_VECTORS static void accumulate(Op op, double *totals, int step, const double *run, int count) {
    if (op == OP_REDUCE_MIN)
        for (int i = 0; i < count; i++) totals[i * step] = MIN(totals[i * step], run[i]);
    else if (op == OP_REDUCE_MAX || op == OP_MAX_POOL)
        for (int i = 0; i < count; i++) totals[i * step] = MAX(totals[i * step], run[i]);
    else
        for (int i = 0; i < count; i++) totals[i * step] += run[i];
}

static void average(const Node *node, double *sums, int channels, int count) {
    const Value *x = node_input(node, 0), *result = node_result(node);
    if (result->type == F32) {
        for (int c = 0; c < channels; c++) sums[c] /= count;
    } else if (node->attributes.rounding == ROUND_DOUBLE) {
        double zero_points = (double)x->quant.zero_point * count;
        for (int c = 0; c < channels; c++)
            sums[c] = round((sums[c] + zero_points) / count) - result->quant.zero_point;
    } else {
        Rescale rescale = average_rescale(node, count);
        for (int c = 0; c < channels; c++)
            sums[c] = (double)rescale_narrow(node, (int64_t)sums[c], rescale);
    }
}

void evaluate_pool(const Call *call) {
    const Node *node = call->node;
    Window window = window_of(call->pool, node, node->attributes.window);
    int channels = shape_last(&node_result(node)->shape);
    double *run = NEW_ARRAY(call->pool, double, 2 * channels), *totals = run + channels;
    Sink sink = sink_of(call, 0);
    for (int position = 0, end = value_elements(node_result(node)) / channels; position < end;
         position++) {
        fill(totals, channels, identity_of(node->op));
        window_move(&window, position);
        int count = 0;
        for (int tap = 0; tap < window.taps; tap++) {
            if (window.sources[tap] < 0) continue;
            load_run(call, 0, (size_t)window.sources[tap] * channels, 1, channels, run);
            accumulate(node->op, totals, 1, run, channels);
            count++;
        }
        if (node->op == OP_AVERAGE_POOL) average(node, totals, channels, MAX(count, 1));
        store_run(&sink, (size_t)position * channels, channels, totals);
    }
}

static void finish_blends(const Node *node, double *blends, int channels, double area) {
    const Value *result = node_result(node);
    Rounding rounding = node->attributes.rounding;
    Rescale rescale = bilinear_rescale(node);
    bool wide = accumulator_is_wide(node);
    int zero_point = result->quant.zero_point;
    for (int c = 0; c < channels; c++) {
        if (result->type == F32) {
            blends[c] /= area;
            continue;
        }
        int64_t raw = (int64_t)(blends[c] + zero_point * area);
        raw = rounding == ROUND_DOUBLE ? shift_round_away(raw, 20)
                                       : rescale_apply(raw, rescale, rounding, wide);
        blends[c] = (double)(raw - zero_point);
    }
}

void evaluate_bilinear(const Call *call) {
    const Node *node = call->node;
    const int *in = node_input(node, 0)->shape.dims, *out = node_result(node)->shape.dims;
    int channels = out[3];
    double *run = NEW_ARRAY(call->pool, double, 2 * channels), *blends = run + channels;
    Sink sink = sink_of(call, 0);
    for (int position = 0; position < out[0] * out[1] * out[2]; position++) {
        int image = position / (out[1] * out[2]);
        BilinearTap y = bilinear_tap(node, 1, position / out[2] % out[1]);
        BilinearTap x = bilinear_tap(node, 2, position % out[2]);
        fill(blends, channels, 0);
        for (int corner = 0; corner < 4; corner++) {
            bool below = corner / 2, right = corner % 2;
            size_t source = (image * in[1] + (below ? y.high : y.low)) * in[2];
            load_run(call, 0, (source + (right ? x.high : x.low)) * channels, 1, channels, run);
            double weight =
                (below ? y.weight : y.unit - y.weight) * (right ? x.weight : x.unit - x.weight);
            for (int c = 0; c < channels; c++) blends[c] += weight * run[c];
        }
        finish_blends(node, blends, channels, y.unit * x.unit);
        store_run(&sink, (size_t)position * channels, channels, blends);
    }
}

static void finish_sums(const Node *node, double *sums, int count) {
    if (is_quantised(&node_result(node)->quant)) {
        Rescale rescale = reduce_rescale(node);
        bool wide = accumulator_is_wide(node);
        for (int i = 0; i < count; i++)
            sums[i] =
                (double)rescale_apply((int64_t)sums[i], rescale, node->attributes.rounding, wide);
    } else if (node->op == OP_MEAN) {
        int divisor = reduced_count(node);
        for (int i = 0; i < count; i++) sums[i] /= divisor;
    }
}

void evaluate_reduction(const Call *call) {
    const Node *node = call->node;
    const Shape *shape = &node_result(node)->shape;
    int count = shape_elements(shape);
    double *totals = NEW_ARRAY(call->pool, double, count), run[LONGEST_RUN];
    fill(totals, count, identity_of(node->op));
    for (Walk walk = walk_start(&node_input(node, 0)->shape, &shape, 1); walk_next(&walk);) {
        load_run(call, 0, walk.first, 1, walk.count, run);
        accumulate(node->op, totals + walk.offset[0], walk.step[0], run, walk.count);
    }
    if (node->op == OP_MEAN || node->op == OP_SUM) finish_sums(node, totals, count);
    Sink sink = sink_of(call, 0);
    store_run(&sink, 0, count, totals);
}

void evaluate_argmax(const Call *call) {
    const Shape *shape = &node_input(call->node, 0)->shape;
    int axis = call->node->attributes.axis, size = shape->dims[axis];
    int inner = shape_product(shape, axis + 1, shape->rank);
    double *run = NEW_ARRAY(call->pool, double, size);
    int32_t *out = call->outputs[0];
    for (int at = 0; at < shape_elements(shape) / size; at++) {
        load_run(call, 0, (size_t)(at / inner) * size * inner + at % inner, inner, size, run);
        out[at] = 0;
        for (int i = 1; i < size; i++)
            if (run[i] > run[out[at]]) out[at] = i;
    }
}
