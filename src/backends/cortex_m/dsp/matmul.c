#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_matmul.h"

bool propose_dsp_matmul(const Job *job, Variant *variant) {
    const wick_matmul *m = &job->matmul;
    wick_dsp_matmul_params *params = NEW(job->pool, wick_dsp_matmul_params);
    params->shape = *m;
    if (job->output.type != I8 || !make_matmul_record(job, &params->result, params->zero_points) ||
        params->result.extra)
        return false;
    variant->params = PARAMS(job, *params);
    int columns = ROUND_UP(m->columns, 4);
    double packing = m->columns * (60 + 4.5 * m->depth);
    double matrices = (m->right.stride[WICK_BY_HEAD] ? m->heads : 1.0) *
                      (m->right.stride[WICK_BY_BATCH] ? m->batches : 1);
    variant->call_cycles = 80 + packing;
    variant->row_cycles = 120 + 5.5 * m->depth + columns * (14 + 1.16 * m->depth) +
                          packing * (1 - 1 / matrices) / m->rows;
    variant->row_multiple = 2;
    return true;
}

bool propose_dsp_matmul_wide(const Job *job, Variant *variant) {
    const wick_matmul *m = &job->matmul;
    if (!propose_portable_matmul(job, variant)) return false;
    double gathering = m->columns * (50 + (m->transposed ? 0 : 8.0 * m->depth));
    variant->call_cycles = 120 + gathering;
    variant->row_cycles = gathering / m->rows + m->columns * (90 + 2.5 * m->depth);
    return true;
}
