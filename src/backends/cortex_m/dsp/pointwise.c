#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_pointwise.h"

static bool set_params(const Job *job, Variant *variant, const wick_pointwise *params,
                       double cycles) {
    variant->params = PARAMS(job, *params);
    set_pointwise_costs(job, variant, cycles + (params->max - params->min < UINT8_MAX ? 13 : 0));
    return true;
}

bool propose_dsp_add(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    return is_sum(job) && make_pointwise(job, params) &&
           variant->kernel->describe(params, &(wick_footprint){0}) &&
           fit_add(job, WICK_DSP_ADD_DROP, WICK_DSP_ADD_SHIFT, params) &&
           set_params(job, variant, params, 6.7);
}

bool propose_dsp_mul(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    return make_product(job, params) && !params->result.extra &&
           set_params(job, variant, params, 10.7);
}
