// Copies, gathers and the mover.
#include "backends/cortex_m/portable/portable.h"
#include "kernels/portable/wick_portable_copy.h"

bool propose_portable_copy(const Job *job, Variant *variant) {
    const wick_loops *loops = &job->loops;
    wick_portable_copy_params params = {*loops, type_info[job->output.type].bytes};
    uint32_t span_bytes = loops->size[WICK_INNER] * params.element_bytes;
    bool by_words = loops->output_stride[WICK_INNER] == params.element_bytes &&
                    loops->input_stride[0][WICK_INNER] == params.element_bytes &&
                    span_bytes % 4 == 0;
    variant->params = PARAMS(job, params);
    set_costs(job, variant,
              (double)loops->size[1] * loops->size[2] * (80 + span_bytes * (by_words ? 1.3 : 9)));
    return true;
}

bool propose_portable_gather(const Job *job, Variant *variant) {
    const Block *block = &job->block;
    wick_portable_gather_params params = {block->outer, block->count, block->gathered,
                                          (uint32_t)block->inner *
                                              type_info[job->output.type].bytes};
    variant->params = PARAMS(job, params);
    set_costs(job, variant,
              (block->outer > 1 ? block->gathered : 1) *
                  (60 + params.item_bytes * (params.item_bytes % 4 ? 8 : 1.3)));
    return true;
}

bool propose_portable_move(const Job *job, Variant *variant) {
    set_costs(job, variant, 1.3);
    return true;
}
