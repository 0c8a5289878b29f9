// One filter of a JOB_CONV or JOB_DEPTHWISE. Only integer ones have weights and sums here.
#pragma once

#include "backends/cortex_m/job.h"

int filter_depth(const Job *job); // the channels that it reads
int filter_size(const Job *job);  // in weights
const int8_t *filter_weights(const Job *job, int channel);

typedef struct {
    // With the input's zero point folded in, for kernels that multiply raw codes and pad with it.
    int64_t folded_bias;
    int64_t low, high; // the sum, bias included, lies within these for any input
} FilterSums;
FilterSums filter_sums(const Job *job, int channel);
