// The kernels that take a portable kernel's params and constants, and differ only in speed.
#include "backends/cortex_m/dsp/dsp.h"

bool propose_dsp_softmax(const Job *job, Variant *variant) {
    if (!propose_portable_softmax(job, variant)) return false;
    variant->row_cycles = 400 + 22.0 * job->block.count;
    return true;
}

bool propose_dsp_norm(const Job *job, Variant *variant) {
    if (!propose_portable_norm(job, variant)) return false;
    variant->row_cycles = 500 + 22.0 * job->block.count;
    return true;
}
