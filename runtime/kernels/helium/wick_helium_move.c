#include "wick_helium_move.h"

bool wick_helium_move_describe(const void *params, wick_footprint *footprint) {
    (void)params;
    return wick_describe_move(footprint);
}

bool wick_helium_copy_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_copy_params *params = untyped;
    uint32_t bytes = params->element_bytes;
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {(uint8_t)bytes};
    if ((bytes != 1 && bytes != 2 && bytes != 4) ||
        !wick_loops_describe(&params->loops, bytes, input_bytes, footprint))
        return false;
    footprint->input[0].overread = 15;
    return true;
}

#if WICK_HAS_THUMB

typedef struct {
    int32_t count, to_step, from_step;
} copy_loop;

/* Lists the loops longest first, once those that continue a run of bytes have joined it. */
static int32_t order_loops(const wick_call *call, copy_loop *loops) {
    const wick_helium_copy_params *params = call->params;
    int32_t bytes = (int32_t)params->element_bytes;
    for (int i = WICK_LOOPS - 1, listed = 0; i >= 0; i--, listed++) {
        copy_loop loop = {(int32_t)(i ? params->loops.size[i] : call->row_count),
                          (int32_t)params->loops.output_stride[i],
                          (int32_t)params->loops.input_stride[0][i]};
        if (loop.to_step == bytes && loop.from_step == bytes) bytes *= loop.count, loop.count = 1;
        int at = listed;
        for (; at && loops[at - 1].count < loop.count; at--) loops[at] = loops[at - 1];
        loops[at] = loop;
    }
    return bytes;
}

int wick_helium_copy(const wick_call *call) {
    const wick_helium_copy_params *params = call->params;
    copy_loop loops[WICK_LOOPS];
    wick_helium_box box;
    box.bytes = order_loops(call, loops);
    box.count = loops[0].count, box.to_step = loops[0].to_step, box.from_step = loops[0].from_step;
    box.outer_count = loops[1].count;
    box.outer_to_step = loops[1].to_step, box.outer_from_step = loops[1].from_step;
    for (int32_t i = 0; i < loops[3].count; i++) {
        for (int32_t j = 0; j < loops[2].count; j++) {
            box.to = (int8_t *)call->output + i * loops[3].to_step + j * loops[2].to_step;
            box.from =
                (const int8_t *)call->input[0] + i * loops[3].from_step + j * loops[2].from_step;
            if (box.bytes == (int32_t)params->element_bytes)
                wick_helium_copy_elements(&box);
            else
                wick_helium_copy_box(&box);
        }
    }
    return 0;
}

#endif
