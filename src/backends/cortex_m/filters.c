#include "backends/cortex_m/filters.h"

#include "eval/vectors.h"

int filter_depth(const Job *job) {
    return job->kind == JOB_CONV ? job->window.in.channels : 1;
}

int filter_size(const Job *job) {
    return job->window.height * job->window.width * filter_depth(job);
}

const int8_t *filter_weights(const Job *job, int channel) {
    return (const int8_t *)job->filters.weights + (size_t)channel * filter_size(job);
}

WIDE_VECTORS FilterSums filter_sums(const Job *job, int channel) {
    const int8_t *weights = filter_weights(job, channel);
    int64_t total = 0, positive = 0;
    for (int i = 0, count = filter_size(job); i < count; i++) {
        total += weights[i];
        positive += MAX(weights[i], 0);
    }
    const TypeInfo *type = &type_info[job->inputs->type];
    const int64_t limit = INT64_C(1) << 61;
    int64_t bias = CLAMP(job->filters.bias[channel], -limit, limit), negative = total - positive;
    int64_t zero = job->inputs->quant.zero_point;
    int64_t least = MIN(type->min - zero, 0), most = MAX(type->max - zero, 0);
    return (FilterSums){bias - zero * total, bias + least * positive + most * negative,
                        bias + most * positive + least * negative};
}
