#include "wick_helium_pointwise.h"

static int32_t chunk_elements(const wick_helium_pointwise_params *params) {
    return params->chunk * WICK_HELIUM_GROUP;
}

/* Scratch holds a run for each input, if either repeats, and then the sums. */
static int32_t run_bytes(const wick_helium_pointwise_params *params, int inputs) {
    const wick_loops *loops = &params->loops;
    bool repeats =
        !loops->input_stride[0][WICK_INNER] || !loops->input_stride[inputs - 1][WICK_INNER];
    return repeats ? 2 * chunk_elements(params) : 0;
}

static bool describe(const wick_helium_pointwise_params *params, int inputs,
                     wick_footprint *footprint) {
    const wick_loops *loops = &params->loops;
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {params->in_bytes,
                                                  inputs > 1 ? params->in_bytes : 0};
    if (params->in_bytes < 1 || params->in_bytes > 2 || params->out_bytes < 1 ||
        params->out_bytes > 2 || !params->chunk ||
        loops->output_stride[WICK_INNER] != params->out_bytes ||
        !wick_loops_describe(loops, params->out_bytes, input_bytes, footprint))
        return false;
    for (int i = 0; i < inputs; i++) {
        if (loops->input_stride[i][WICK_INNER] &&
            loops->input_stride[i][WICK_INNER] != params->in_bytes)
            return false;
        footprint->input[i].overread = 15;
    }
    footprint->scratch_bytes = (uint32_t)(inputs * run_bytes(params, inputs));
    footprint->in_place = true;
    return true;
}

static int extreme_inputs(const wick_helium_pointwise_params *params) {
    return params->operation == WICK_HELIUM_CLAMP ? 1 : 2;
}

static int arithmetic_inputs(const wick_helium_pointwise_params *params) {
    return params->operation == WICK_HELIUM_WIDEN ? 1 : 2;
}

bool wick_helium_add_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    return params->in_bytes == 1 && !run_bytes(params, 2) &&
           wick_helium_any_add_describe(params, footprint);
}

bool wick_helium_any_add_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    return params->in_bytes == params->out_bytes && describe(params, 2, footprint);
}

bool wick_helium_multiply_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    return params->operation <= 1 && wick_helium_any_add_describe(params, footprint);
}

bool wick_helium_extreme_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    return params->in_bytes == params->out_bytes && params->operation <= WICK_HELIUM_CLAMP &&
           describe(params, extreme_inputs(params), footprint);
}

bool wick_helium_table_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    footprint->constant_bytes =
        (params->in_bytes == 1 ? 256U : WICK_CURVE_POINTS) * params->out_bytes;
    return params->in_bytes <= params->out_bytes && describe(params, 1, footprint);
}

bool wick_helium_arithmetic_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_pointwise_params *params = untyped;
    if (params->operation >= WICK_HELIUM_ARITHMETIC_COUNT ||
        params->rescale.form >= WICK_HELIUM_FORMS ||
        params->out_bytes != wick_helium_result_bytes(&params->rescale) ||
        !describe(params, arithmetic_inputs(params), footprint))
        return false;
    footprint->constant_bytes = wick_helium_group_constant_bytes(&params->rescale);
    footprint->scratch_bytes += (params->chunk + 1U) * WICK_HELIUM_SLOT_BYTES;
    return true;
}

#if WICK_HAS_THUMB

typedef struct spans_work {
    const wick_call *call;
    int inputs;
    wick_helium_spans_routine *routine;
    /* If not null, it cuts the spans into pieces that scratch can hold. */
    void (*in_pieces)(const struct spans_work *work, wick_helium_spans *spans);
    /* If not null, it runs the routine on spans of at most a chunk in all. */
    void (*through_sums)(const struct spans_work *work, wick_helium_spans *spans);
} spans_work;

static const uint32_t *strides_of(const wick_loops *loops, int operand) {
    return operand ? loops->input_stride[operand - 1] : loops->output_stride;
}

static void *address(uintptr_t operand) {
    return (void *)operand; /* NOLINT(performance-no-int-to-ptr) */
}

/* Moves an operand to element `at` of span `span`, or to a run of copies of it if it repeats. */
static void aim(const spans_work *work, const wick_helium_spans *all, int32_t span, int32_t at,
                int operand, wick_helium_spans *piece) {
    const wick_helium_pointwise_params *params = work->call->params;
    uint32_t stride = strides_of(&params->loops, operand)[WICK_INNER];
    piece->operand[operand] =
        all->operand[operand] + (uint32_t)(span * all->step[operand]) + (uint32_t)at * stride;
    if (stride) return;
    const void *element = address(piece->operand[operand]);
    int8_t *run = (int8_t *)work->call->scratch + (operand - 1) * run_bytes(params, work->inputs);
    wick_helium_fill(run,
                     params->in_bytes == 1 ? wick_repeated(*(const int8_t *)element)
                                           : *(const uint16_t *)element * 0x10001U,
                     piece->count * params->in_bytes, 1, 0);
    piece->operand[operand] = (uintptr_t)run;
}

static void in_pieces(const spans_work *work, wick_helium_spans *all) {
    const wick_helium_pointwise_params *params = work->call->params;
    if (!work->through_sums && !run_bytes(params, work->inputs)) {
        work->routine(all);
        return;
    }
    int32_t chunk = chunk_elements(params), together = 1;
    if (!run_bytes(params, work->inputs) && all->step[0] == all->count * params->out_bytes &&
        all->count < chunk)
        together = chunk / all->count;
    wick_helium_spans piece;
    piece.minus_one = -1, piece.numbers = all->numbers, piece.constants = all->constants;
    for (int32_t span = 0; span < all->spans; span += together) {
        for (int32_t at = 0; at < all->count; at += chunk) {
            piece.spans = wick_min(all->spans - span, together);
            piece.count = wick_min(all->count - at, chunk);
            for (int i = 0; i <= work->inputs; i++) {
                piece.step[i] = all->step[i];
                aim(work, all, span, at, i, &piece);
            }
            if (work->through_sums)
                work->through_sums(work, &piece);
            else
                work->routine(&piece);
        }
    }
}

/* The spans are loop 2, or the rows if loops 1 and 2 are unused. Those that touch become one. */
static int run(const spans_work *work) {
    const wick_call *call = work->call;
    const wick_helium_pointwise_params *params = call->params;
    const wick_loops *loops = &params->loops;
    int by = loops->size[1] * loops->size[2] == 1 ? 0 : 2;
    wick_helium_spans spans;
    spans.minus_one = -1, spans.numbers = params->numbers, spans.constants = call->constants;
    for (uint32_t row = 0; row < (by ? call->row_count : 1); row++) {
        for (uint32_t outer = 0; outer < loops->size[1]; outer++) {
            bool touch = true;
            for (int i = 0; i <= work->inputs; i++) {
                const uint32_t *stride = strides_of(loops, i);
                spans.operand[i] = (uintptr_t)(i ? call->input[i - 1] : call->output) +
                                   row * stride[0] + outer * stride[1];
                spans.step[i] = (int32_t)stride[by];
                touch &= stride[by] == loops->size[WICK_INNER] * stride[WICK_INNER];
            }
            spans.spans = (int32_t)(by ? loops->size[2] : call->row_count);
            spans.count = (int32_t)loops->size[WICK_INNER];
            if (touch) spans.count *= spans.spans, spans.spans = 1;
            if (work->in_pieces)
                work->in_pieces(work, &spans);
            else
                work->routine(&spans);
        }
    }
    return 0;
}

static void through_sums(const spans_work *work, wick_helium_spans *spans) {
    const wick_helium_pointwise_params *params = work->call->params;
    wick_helium_sums sums;
    wick_helium_row_begin(&sums, &params->rescale,
                          (int8_t *)work->call->scratch +
                              work->inputs * run_bytes(params, work->inputs));
    sums.output = address(spans->operand[0]);
    sums.channels_left = spans->spans * spans->count;
    spans->operand[0] = (uintptr_t)sums.sums;
    spans->step[0] = 4 * spans->count;
    work->routine(spans);
    wick_helium_finish_row(&sums, work->call->constants);
}

int wick_helium_add(const wick_call *call) {
    spans_work work = {call, 2, wick_helium_add_i8, NULL, NULL};
    return run(&work);
}

int wick_helium_any_add(const wick_call *call) {
    const wick_helium_pointwise_params *params = call->params;
    spans_work work = {call, 2, params->in_bytes == 1 ? wick_helium_add_i8 : wick_helium_add_i16,
                       in_pieces, NULL};
    return run(&work);
}

int wick_helium_multiply(const wick_call *call) {
    const wick_helium_pointwise_params *params = call->params;
    spans_work work = {call, 2, wick_helium_multipliers[params->operation][params->in_bytes - 1],
                       in_pieces, NULL};
    return run(&work);
}

int wick_helium_extreme(const wick_call *call) {
    const wick_helium_pointwise_params *params = call->params;
    spans_work work = {call, extreme_inputs(params),
                       wick_helium_extremes[params->operation][params->in_bytes - 1], in_pieces,
                       NULL};
    return run(&work);
}

int wick_helium_table(const wick_call *call) {
    const wick_helium_pointwise_params *params = call->params;
    spans_work work = {call, 1, wick_helium_table_i16, in_pieces, NULL};
    if (params->in_bytes == 1)
        work.routine = params->out_bytes == 1 ? wick_helium_table_i8 : wick_helium_table_widening;
    return run(&work);
}

int wick_helium_arithmetic(const wick_call *call) {
    const wick_helium_pointwise_params *params = call->params;
    spans_work work = {call, arithmetic_inputs(params),
                       wick_helium_fronts[params->operation][params->in_bytes - 1], in_pieces,
                       through_sums};
    return run(&work);
}

#endif
