// The quantiser's working copy of a program, and what it learns about each value.
// quantise.c calls the steps below in order.
#pragma once

#include "base/writer.h"
#include "ir/query.h"
#include "quant/encoding.h"
#include "quant/quantise.h"
#include "quant/sampling.h"

// Counts magnitudes in 32 steps to each power of two: the positive, and then the negative.
enum { BINS_PER_OCTAVE = 32, OCTAVES = 128, BINS_PER_SIGN = BINS_PER_OCTAVE * OCTAVES };
enum { UNREAD_BINS = 8 }; // the first of each sign, which count zeros
double bin_edge(int bin);

// What calibration saw of a value.
typedef struct {
    bool seen, invalid, masked; // at all; as NaN or +infinity; as -infinity
    Range extremes;             // of the finite numbers, and zero
    double first;               // an input's first number,
    bool varies;                // and whether any other differs
    float least_row_top;        // for a softmax's input
    uint64_t *histogram;
    float *lows, *highs; // by index of the last axis, in a survey and for an output's parts
    double *sums;        // likewise, for the input of a weighted layer
    int64_t rows;        // in each sum
} Statistics;

// Some of the patches that a weighted layer read: each group's rows in turn.
typedef struct {
    float *data;
    int rows, width;
} PatchSample;

#define NO_TYPE TYPE_COUNT

typedef struct Group {
    Encoding given;    // by the source model, if it has a scale
    bool known;        // it was given or calibrated
    Range ranges[2];   // for int8 and for int16
    Encoding home;     // in which its values are made
    Type made, wanted; // the widest that its makers insist on and its users ask for, or NO_TYPE
} Group;

typedef struct {
    // Of the node whose first result this is.
    Type precision;
    bool pinned; // the user chose it
    PatchSample patches;
    float *adjusted; // its bias, making up for the rounding of its weights

    // Of a constant.
    const Value *codes; // its integer form: the source's own, or our rounding
    bool shared;        // other layers have the same weights

    // Of any float value.
    Encoding given; // by the source model, if it has a scale
    Statistics statistics;
    float floor;          // lower numbers have the same effect as this, as in an attention mask
    bool may_be_masked;   // it can reach the floor, even if calibration never saw that
    Range ranges[2];      // the best for int8 and for int16
    const Value *part_of; // the output that takes its numbers as they are
    Type needed;          // for its small numbers not to drown
    struct Group *group;  // the values that share its encoding
} Facts;

typedef struct {
    Pool *pool;
    const QuantOptions *options;
    Program *program;
    const Dataset **data; // for each method, or null
    Values values;        // of all methods, by their ids, which are unique among them
    VEC(Node *) nodes;    // of all methods, in order; valid once the curves are collapsed
    Facts *facts;         // by value id
    Type precision;       // of the whole model, for what no layer decides
    bool has_given;       // the source came with some scales
} Draft;

Draft *draft_new(Pool *pool, const Program *source, const QuantOptions *options);
void assign_precisions(Draft *draft);
void adopt_given_scales(Draft *draft);
void collapse_curves(Draft *draft);
void check_weights(const Draft *draft);
void survey_channels(Draft *draft); // for equalise(): only `lows` and `highs`, before any clamp
void equalise(Draft *draft);
void plan_patch_samples(Draft *draft);
void find_output_parts(Draft *draft);
void calibrate(Draft *draft);
void choose_ranges(Draft *draft);
void keep_drowned_numbers(Draft *draft); // those that need int16 get it in lower_accurately()
void round_weights(Draft *draft);
void group_values(Draft *draft);
void choose_encodings(Draft *draft);
Program *lower_draft(Draft *draft);
Program *lower_accurately(Draft *draft, const Program *source); // raises layers to int16 as needed

static inline Facts *facts_of(const Draft *draft, const Value *value) {
    return &draft->facts[value->id];
}

static inline Facts *node_facts(const Draft *draft, const Node *node) {
    return facts_of(draft, node_result(node));
}

static inline bool refines(const Draft *draft, Refinement refinement) {
    return !(draft->options->without & refinement);
}

#define FOR_EACH_DRAFT_NODE(node, draft)                                                           \
    for (Node **each = (draft)->nodes.items, *(node);                                              \
         each && each < (draft)->nodes.items + (draft)->nodes.count && ((node) = *each); each++)

double program_cost(const Draft *draft); // of one call of each method, in multiply-accumulates
int affordable_samples(const Draft *draft, int fewest); // for a pass that need not see them all
Sampling draft_sampling(const Draft *draft, const char *task, int limit);

bool is_activation(const Value *value); // float, and not constant
bool is_filter(const Node *node);       // a float conv, conv_transpose or linear
bool is_decision(const Node *node);     // argmax, top_k, or an output comparison; may be null
bool is_recurrent(const Node *node);
bool touches_floats(const Node *node);
bool is_quantiser(const Node *node);             // converts floats to codes that kernels can take
bool is_dequantiser(const Node *node);           // and the reverse
bool commutes_with_saturation(const Node *node); // and keeps its input's scale
// Its one user does, so only that user's result needs to fit in the range.
bool is_absorbed(const Value *value);

// The first few different layers, for a message.
enum { NAMED_LAYERS = 5 };
typedef struct {
    Writer text;
    const char *named[NAMED_LAYERS];
    int count;
} LayerNames;
void name_layer(LayerNames *names, const char *label);

Encoding encoding_as(const Draft *draft, const Value *value,
                     Type type);                      // once encodings are chosen
Value *nearest_weights(Pool *pool, const Node *node); // int8, with a scale for each filter
Range constant_range(const Draft *draft, const Value *constant);
Type working_type(const Draft *draft, const Node *node); // of a float node's data inputs
bool has_free_result(const Node *node); // its result's type need not be its input's
