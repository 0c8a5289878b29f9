#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_copy.h"

bool propose_scalar_move(const Job *job, Variant *variant) {
    (void)job;
    variant->call_cycles = 35;
    variant->row_cycles = 0.85;
    return true;
}

bool propose_scalar_transpose(const Job *job, Variant *variant) {
    wick_transposition *params = NEW(job->pool, wick_transposition);
    const uint32_t *size = job->loops.size;
    params->loops = job->loops;
    params->element_bytes = element_bytes(&job->output);
    // Rows are the inner loop only if each is very short, as a call may have few.
    enum { SHORT_ROW = 12 };
    for (int loop = params->inner = 1; loop < WICK_LOOPS; loop++)
        if (size[loop] >= size[params->inner]) params->inner = (uint8_t)loop;
    double elements = loop_elements(&job->loops), runs = elements / size[params->inner];
    if (size[2] == 1 && elements < SHORT_ROW && size[0] > elements) params->inner = 0;
    double each = job->target->cpu->baseline ? 6.3 : 5, start = 40.0 * params->element_bytes;
    variant->params = PARAMS(job, *params);
    variant->call_cycles = 70 + (params->inner ? 0 : start * elements);
    variant->row_cycles =
        elements * params->element_bytes * each + (params->inner ? 25 + start * runs : 0);
    return true;
}
