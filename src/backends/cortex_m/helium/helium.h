// The compiler's side of the Helium kernels. Cycle estimates are for a Cortex-M55.
#pragma once

#include "backends/cortex_m/filters.h"
#include "base/writer.h"
#include "kernels/helium/wick_helium_wide.h"

enum { GROUP = WICK_HELIUM_GROUP, VECTOR_BYTES = 16 };

// A rescale as a finisher applies it.
typedef struct {
    Rescale rescale;
    bool twice;        // it rounds as ROUND_DOUBLE does
    int64_t low, high; // of the sum
} Channel;

// How a job's sums become its results.
typedef struct {
    wick_helium_rescale params;
    const Channel *channels;
    const int32_t *biases; // folded; of a weighted job
    int count;
} Finish;

bool has_vector_codes(const Operand *operand); // int8 or int16, with a zero point within the type
wick_helium_rescale result_range(const Operand *output, CodeRange clamp); // all but the form
// For a job with one rescale. It also sets the variant's constants, to one group's.
wick_helium_rescale finish_one(const Job *job, const Channel *channel, Variant *variant);
void any_form_words(const Channel *channel, int32_t words[3]); // left shift, multiplier, shift
bool has_weighted_codes(const Job *job);                       // of a job with filters
// False unless the types suit the kernels and 32 bits hold every sum.
bool weighted_finish(const Job *job, Finish *finish);
bool finish_is_uniform(const Finish *finish);

// For sums that 32 bits may not hold. Its biases are 0, and it has no channels.
bool wide_finish(const Job *job, Finish *finish);
wick_helium_wide_channel wide_channel(Rescale rescale, int64_t bias);

// These also take channels past the last, as padding.
void write_wide_channels(Writer *out, const Job *job, int first, int count);
void write_biases(Writer *out, const Finish *finish, int first, int count);
void write_group_rescales(Writer *out, const Finish *finish, int first);
// For all channels of so many pixels, whose results are `step` bytes apart.
double finish_cycles(const wick_helium_rescale *params, int channels, double pixels, int step);

// Of a depthwise filter, along the axes of wick_helium_axes.h. Channels past the last have zeros.
int8_t turned_weight(const Job *job, bool turned, int channel, int outer_tap, int inner_tap);

// Sets the costs to agree with `cycles` for the shortest call and for the longest.
typedef double CallCycles(const Variant *variant, int rows);
void set_call_costs(Variant *variant, CallCycles *cycles, int rows);
double pieces(double count, double size); // rounded up
// The size that cuts `count` into the fewest tiles of at most `most`, as evenly as it can.
int even_tile(int count, int most);

// result = clamp((a * weights[0] + b * weights[1] + offset) * factor >> 31), on raw codes.
typedef struct {
    int32_t weights[2], offset, factor;
} LinearSum;
// For an int8 add or sub whose rounding is not ROUND_SHORT. False if it finds none that is exact.
bool find_linear_sum(const Job *job, LinearSum *sum);

Proposer propose_helium_conv, propose_helium_linear, propose_helium_planes,
    propose_helium_depthwise, propose_helium_max_pool, propose_helium_average_pool,
    propose_helium_add, propose_helium_multiply, propose_helium_extreme, propose_helium_table,
    propose_helium_arithmetic, propose_helium_copy, propose_helium_move, propose_helium_reduce,
    propose_helium_reduce_max, propose_helium_matmul, propose_helium_softmax, propose_helium_norm,
    propose_helium_matmul_wide, propose_helium_linear_wide, propose_helium_recurrent,
    propose_helium_resize, propose_helium_convert, propose_helium_sequence;
