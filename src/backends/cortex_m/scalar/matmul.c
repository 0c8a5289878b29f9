#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_matmul.h"

bool make_matmul_record(const Job *job, wick_exact_record *record, int8_t zero_points[2]) {
    for (int i = 0; i < 2; i++) {
        if (job->inputs[i].type != I8 || !is_code(&job->inputs[i])) return false;
        zero_points[i] = (int8_t)job->inputs[i].quant.zero_point;
    }
    if (!is_code(&job->output)) return false;
    int64_t reach = (int64_t)job->matmul.depth * UINT8_MAX * UINT8_MAX;
    Staircase staircase = {product_rescale(job->node, 0),
                           job->node->attributes.rounding,
                           job->output.quant.zero_point,
                           clamp_codes(job->node),
                           -reach,
                           reach};
    return make_exact_record(&staircase, record, NULL);
}

bool propose_scalar_matmul(const Job *job, Variant *variant) {
    const wick_matmul *m = &job->matmul;
    wick_scalar_matmul_params *params = NEW(job->pool, wick_scalar_matmul_params);
    params->shape = *m;
    params->out_bytes = element_bytes(&job->output);
    if (!make_matmul_record(job, &params->result, params->zero_points)) return false;
    variant->params = PARAMS(job, *params);
    int tiles = CEIL_DIV(m->columns, WICK_SCALAR_TILE);
    double packing = 300 + tiles * WICK_SCALAR_TILE * (40 + 13.0 * m->depth);
    variant->call_cycles = 80 + packing;
    variant->row_cycles = tiles * (260 + 33.0 * m->depth) +
                          m->columns * (10 + requantise_cycles(job, EXACT_RECORDS)) +
                          packing * (1 - 1.0 / m->heads / m->batches) / m->rows;
    return true;
}
