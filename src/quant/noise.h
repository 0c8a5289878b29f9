// What quantisation cost each layer, measured for the report on a few calibration samples.
#pragma once

#include "base/map.h"
#include "ir/dataset.h"
#include "ir/program.h"

// Each map leads from a name to a signal-to-noise ratio: a double, in dB.
typedef struct {
    int samples; // 0 for a method that had no data
    Map results, outputs;
} MethodNoise;

typedef struct Noise {
    MethodNoise *methods;
} Noise;

// `data` has an entry, which may be null, for each method. The result lives as long as `quantised`,
// and is null if there is no data.
const Noise *measure_noise(const Program *source, const Program *quantised,
                           const Dataset *const *data);
