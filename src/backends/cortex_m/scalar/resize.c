#include <string.h>

#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_resize.h"

// The kernel has no clamp, so the record must keep every blend within the type.
static bool make_record(const Job *job, int64_t whole, wick_exact_record *record) {
    const TypeInfo *type = &type_info[job->output.type];
    if (job->node->attributes.rounding == ROUND_DOUBLE) {
        // TensorFlow Lite's result is the blend over 2^20, with ties away from zero.
        *record = (wick_exact_record){1 << 30, 1 << 19, .shift = 20, .tie = 1};
        return job->output.type == I8;
    }
    Staircase s = {bilinear_rescale(job->node), ROUND_NEAREST,     0,
                   {INT32_MIN, INT32_MAX},      whole * type->min, whole * type->max};
    return make_exact_record(&s, record, NULL) &&
           wick_exact_apply(record, (int32_t)s.low) >= type->min &&
           wick_exact_apply(record, (int32_t)s.high) <= type->max;
}

bool propose_scalar_resize(const Job *job, Variant *variant) {
    if (!is_code(&job->output) || !propose_portable_resize(job, variant)) return false;
    wick_scalar_resize_params params = {0};
    memcpy(&params.geometry, variant->params.data, sizeof params.geometry);
    int64_t whole = (int64_t)params.geometry.unit_y * params.geometry.unit_x;
    if (!make_record(job, whole, &params.result)) return false;
    variant->params = PARAMS(job, params);
    set_costs(job, variant, job->window.out.width * (220 + 34.0 * job->window.out.channels));
    return true;
}
