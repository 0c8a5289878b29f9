// Copies and the mover.
#include "backends/cortex_m/helium/helium.h"
#include "kernels/helium/wick_helium_move.h"

bool propose_helium_copy(const Job *job, Variant *variant) {
    const wick_loops *loops = &job->loops;
    wick_helium_copy_params params = {*loops, (uint32_t)type_info[job->output.type].bytes};
    bool in_runs = loops->output_stride[WICK_INNER] == params.element_bytes &&
                   loops->input_stride[0][WICK_INNER] == params.element_bytes;
    double vectors = ceil((double)loops->size[WICK_INNER] * params.element_bytes / VECTOR_BYTES);
    double span = in_runs ? (vectors > 1 ? 9 + 4 * vectors : 5) : 1.5 * loops->size[WICK_INNER] + 2;
    variant->params = PARAMS(job, params);
    variant->call_cycles = 220;
    variant->row_cycles = span * loops->size[1] * loops->size[2];
    return true;
}

bool propose_helium_move(const Job *job, Variant *variant) {
    (void)job;
    variant->call_cycles = 14;
    variant->row_cycles = 4.0 / VECTOR_BYTES;
    return true;
}
