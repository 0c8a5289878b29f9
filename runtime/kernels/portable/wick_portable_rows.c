#include "wick_portable_rows.h"

/* The loops below are inlined for each size of element, and keep to 32 bits. */
static WICK_INLINE int32_t round_right(int32_t x, int32_t shift) {
    return shift ? (int32_t)((uint32_t)(x >> (shift - 1)) + 1) >> 1 : x;
}

static WICK_INLINE void put_code(const wick_sink *sink, void *out, uint32_t index, int32_t result) {
    int32_t code = (int32_t)((uint32_t)result + (uint32_t)sink->zero_point);
    code = code < sink->min ? sink->min : code > sink->max ? sink->max : code;
    if (sink->type == WICK_INT16)
        ((int16_t *)out)[index] = (int16_t)code;
    else
        ((int8_t *)out)[index] = (int8_t)code;
}

/* A byte is read as unsigned, after `flip` has moved a signed one up by 128. */
static int32_t flip_of(const wick_source *input) {
    return input->type == WICK_INT8 ? 128 : 0;
}

static WICK_INLINE int32_t code_at(const void *in, uint32_t index, int32_t flip, bool sixteen) {
    return sixteen ? ((const int16_t *)in)[index] : ((const uint8_t *)in)[index] ^ flip;
}

typedef enum { LITE, BYTES, HALVES } softmax_form;

static WICK_INLINE int32_t exp_below(const wick_portable_softmax_params *p, const void *constants,
                                     int32_t distance, softmax_form form) {
    if (form == LITE) return ((const int32_t *)constants)[distance];
    const int16_t *exps = (const int16_t *)constants + WICK_CURVE_POINTS;
    if (form == BYTES) return exps[distance];
    return wick_interpolate(exps, wick_sum(wick_rescaled(-distance, &p->input_rescale), INT16_MAX));
}

static int32_t reciprocal_of(const wick_call *call, uint32_t sum, int32_t zeros) {
    const wick_portable_softmax_params *p = call->params;
    if (p->lite) return wick_reciprocal(sum << zeros);
    int64_t index = wick_shift_round(sum << (zeros - 1), 14) - 98304;
    return (int32_t)wick_rescaled(wick_interpolate(call->constants, index), &p->result_rescale);
}

wick_softmax_scale wick_softmax_scale_of(const wick_call *call, int64_t sum_of_exps) {
    const wick_portable_softmax_params *p = call->params;
    uint32_t sum = (uint32_t)wick_clamp(sum_of_exps, 1, INT32_MAX);
    int32_t zeros = wick_leading_zeros(sum);
    wick_softmax_scale scale = {
        reciprocal_of(call, sum, zeros),
        (int32_t)wick_clamp((int64_t)p->shift - zeros, !p->lite, p->lite ? 32 : 31)};
    return scale;
}

static WICK_INLINE void softmax_row(const wick_call *call,
                                    const wick_portable_softmax_params *restrict p, uint32_t first,
                                    uint32_t end, softmax_form form) {
    const void *in = call->input[0], *constants = call->constants;
    void *out = call->output;
    int32_t top = INT16_MIN, flip = flip_of(&p->input);
    WICK_ROLLED
    for (uint32_t i = first; i < end; i++)
        if (code_at(in, i, flip, form == HALVES) > top) top = code_at(in, i, flip, form == HALVES);
    /* An interpolated exp is dear, so the output keeps it if there is room. */
    bool keeps = form == HALVES && p->output.type == WICK_INT16;
    int64_t wide_sum = 0;
    WICK_ROLLED
    for (uint32_t i = first; i < end; i++) {
        int32_t exp = exp_below(p, constants, top - code_at(in, i, flip, form == HALVES), form);
        if (keeps) ((int16_t *)out)[i] = (int16_t)exp;
        wide_sum += round_right(exp, form == LITE ? 12 : 0);
    }
    wick_softmax_scale scale = wick_softmax_scale_of(call, wide_sum);
    WICK_ROLLED
    for (uint32_t i = first; i < end; i++) {
        int32_t exp =
            keeps ? ((int16_t *)out)[i]
                  : exp_below(p, constants, top - code_at(in, i, flip, form == HALVES), form);
        int32_t product = form == LITE ? wick_high_product(exp, scale.reciprocal)
                                       : (int32_t)((uint32_t)exp * (uint32_t)scale.reciprocal);
        put_code(&p->output, out, i, round_right(product, scale.shift));
    }
}

int wick_portable_softmax(const wick_call *call) {
    const wick_portable_softmax_params *p = call->params;
    uint32_t count = p->shape.count;
    for (uint32_t first = 0; first < call->row_count * count; first += count) {
        if (p->lite)
            softmax_row(call, p, first, first + count, LITE);
        else if (p->input.type != WICK_INT16)
            softmax_row(call, p, first, first + count, BYTES);
        else
            softmax_row(call, p, first, first + count, HALVES);
    }
    return 0;
}

static bool describe(const wick_vectors *shape, const wick_source *input, const wick_sink *output,
                     wick_footprint *footprint) {
    return wick_type_bytes(input->type) <= 2 && wick_type_bytes(output->type) <= 2 &&
           wick_vectors_describe(shape, wick_type_bytes(input->type), wick_type_bytes(output->type),
                                 footprint);
}

bool wick_portable_softmax_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_softmax_params *p = params;
    uint32_t exps = p->input.type == WICK_INT16 ? WICK_CURVE_POINTS : 256;
    footprint->constant_bytes = p->lite ? 256 * 4 : (WICK_CURVE_POINTS + exps) * 2;
    return !(p->lite && p->input.type == WICK_INT16) &&
           describe(&p->shape, &p->input, &p->output, footprint);
}

wick_norm_scale wick_norm_scale_of(const wick_call *call, int64_t sum, int64_t squares) {
    const wick_portable_norm_params *p = call->params;
    const int16_t *curve = (const int16_t *)call->constants + (size_t)4 * p->shape.count;
    int32_t mean = (int32_t)wick_rescaled(sum, &p->mean);
    int64_t square = (int32_t)wick_rescaled(wick_shift_round(squares, p->square_shift), &p->square);
    int64_t variance =
        wick_clamp(square - wick_shift_round((int64_t)mean * mean, 30), 0, 1 << 30) + p->epsilon;
    int32_t half = (wick_leading_zeros((uint32_t)variance) - 1) / 2;
    int64_t index = wick_shift_round(wick_shift_left(variance, 2 * half), 15) - 32768;
    int32_t gain = (int32_t)wick_shift_left(wick_interpolate(curve, index), half);
    wick_norm_scale scale = {mean, gain};
    return scale;
}

static WICK_INLINE void norm_row(const wick_call *call, const wick_portable_norm_params *restrict p,
                                 uint32_t first, bool sixteen) {
    const void *in = call->input[0];
    void *out = call->output;
    uint32_t count = p->shape.count;
    int32_t flip = flip_of(&p->input), zero_point = (int16_t)p->input.zero_point + flip;
    const int32_t *gains = call->constants, *offsets = gains + count;
    int64_t sum = 0, squares = 0;
    WICK_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        int32_t code = code_at(in, first + i, flip, sixteen) - zero_point;
        sum += code;
        squares += (uint32_t)code * (uint32_t)code;
    }
    wick_norm_scale scale = wick_norm_scale_of(call, sum, squares);
    WICK_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        uint32_t code = (uint32_t)(code_at(in, first + i, flip, sixteen) - zero_point)
                        << (p->left_shift & 31);
        uint32_t unit =
            (uint32_t)wick_high_product((int32_t)(code - (uint32_t)scale.mean), scale.gain);
        int32_t result = (int32_t)(unit * (uint32_t)gains[i] + (uint32_t)offsets[i]);
        put_code(&p->output, out, first + i, round_right(result, p->shift & 31));
    }
}

int wick_portable_norm(const wick_call *call) {
    const wick_portable_norm_params *p = call->params;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (p->input.type != WICK_INT16)
            norm_row(call, p, row * p->shape.count, false);
        else
            norm_row(call, p, row * p->shape.count, true);
    }
    return 0;
}

bool wick_portable_norm_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_norm_params *p = params;
    footprint->constant_bytes =
        wick_size_sum(wick_size_product(p->shape.count, 8), WICK_CURVE_POINTS * 2);
    return describe(&p->shape, &p->input, &p->output, footprint);
}
