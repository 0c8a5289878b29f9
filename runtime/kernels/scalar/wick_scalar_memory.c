#include "wick_scalar_memory.h"

#if !WICK_HAS_THUMB
void wick_scalar_copy_bytes(void *to, const void *from, uint32_t bytes) {
    for (uint32_t i = 0; i < bytes; i++) ((char *)to)[i] = ((const char *)from)[i];
}

void wick_scalar_fill(void *to, uint32_t word, uint32_t bytes) {
    for (uint32_t i = 0; i < wick_size_rounded(bytes, 16) / 4; i++) ((uint32_t *)to)[i] = word;
}

int32_t wick_scalar_sum_bytes(const int8_t *bytes, int32_t count) {
    uint32_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += (uint32_t)bytes[i];
    return (int32_t)sum;
}
#endif

int wick_scalar_move(const wick_call *call) {
    wick_scalar_copy_bytes(call->output, call->input[0], call->row_count);
    return 0;
}

bool wick_scalar_move_describe(const void *params, wick_footprint *footprint) {
    (void)params;
    return wick_describe_move(footprint);
}
