#include "wick_helium_recurrent.h"

static uint32_t shares_bytes(const wick_helium_recurrent_params *params) {
    return wick_round_up(2 * params->shares.channels, 16);
}

bool wick_helium_recurrent_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_recurrent_params *params = untyped;
    const wick_helium_linear_params *shares = &params->shares;
    wick_describe *describe =
        params->h_bytes == 1 ? wick_helium_linear_describe : wick_helium_linear_i16_describe;
    if (params->lite > 1 || params->h_bytes > 2 || !describe(shares, footprint)) return false;
    uint32_t linear_scratch = footprint->scratch_bytes;
    if (!wick_recurrence_describe(&params->shape, 2, params->h_bytes, footprint)) return false;
    footprint->constant_bytes = wick_size_sum(footprint->constant_bytes, WICK_CURVES_BYTES);
    footprint->scratch_bytes = shares_bytes(params) + linear_scratch;
    footprint->input[1].overread = footprint->output.overread = 15;
    return shares->depth == params->shape.size && wick_helium_result_bytes(&shares->rescale) == 2 &&
           shares->channels == shares->depth * params->shape.gates;
}

#if WICK_HAS_THUMB

int wick_helium_recurrent(const wick_call *call) {
    const wick_helium_recurrent_params *params = call->params;
    const wick_recurrence *shape = &params->shape;
    wick_call linear;
    linear.params = &params->shares;
    linear.constants = (const int8_t *)call->constants + WICK_CURVES_BYTES;
    linear.output = call->scratch;
    linear.scratch = (int8_t *)call->scratch + shares_bytes(params);
    linear.row_count = 1;
    for (uint32_t index = 0; index < shape->steps * shape->batch; index++) {
        wick_helium_gates gates = {wick_cell_at(shape, call, index, 2, params->h_bytes),
                                   call->scratch, call->constants, 2 * shape->size, params};
        linear.input[0] = gates.cell.old_h;
        (params->h_bytes == 1 ? wick_helium_linear : wick_helium_linear_i16)(&linear);
        wick_helium_cells[shape->gates - 3][params->lite][params->h_bytes - 1](&gates);
    }
    return 0;
}

#endif
