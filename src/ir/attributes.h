// The settings of a node. One struct serves every operator; its row in ops.def says which apply.
#pragma once

#include <math.h>

#include "ir/tensor.h"

// How an integer result is brought to the output's scale. See ir/arithmetic.h.
#define ROUNDINGS(X)                                                                               \
    X(ROUND_SHORT, "short")     /* wick's own choice, the cheapest on the device */                \
    X(ROUND_NEAREST, "nearest") /* the nearest to quantised PyTorch */                             \
    X(ROUND_DOUBLE, "double")   /* TensorFlow Lite Micro and CMSIS-NN */

#define FUNCTIONS(X)                                                                               \
    X(FN_ABS, "abs")                                                                               \
    X(FN_CEIL, "ceil")                                                                             \
    X(FN_COS, "cos")                                                                               \
    X(FN_ELU, "elu") /* x if positive, else alpha * (exp(x) - 1) */                                \
    X(FN_ERF, "erf")                                                                               \
    X(FN_EXP, "exp")                                                                               \
    X(FN_FLOOR, "floor")                                                                           \
    X(FN_GELU, "gelu")                                                                             \
    X(FN_GELU_TANH, "gelu_tanh")                                                                   \
    X(FN_HARDSIGMOID, "hardsigmoid")                                                               \
    X(FN_HARDSWISH, "hardswish")                                                                   \
    X(FN_LEAKY_RELU, "leaky_relu") /* slope alpha */                                               \
    X(FN_LOG, "log")                                                                               \
    X(FN_MISH, "mish")                                                                             \
    X(FN_NEG, "neg")                                                                               \
    X(FN_POW, "pow") /* x to the power alpha */                                                    \
    X(FN_RECIPROCAL, "reciprocal")                                                                 \
    X(FN_ROUND, "round") /* ties to even */                                                        \
    X(FN_RSQRT, "rsqrt")                                                                           \
    X(FN_SIGMOID, "sigmoid")                                                                       \
    X(FN_SIGN, "sign")                                                                             \
    X(FN_SILU, "silu")                                                                             \
    X(FN_SIN, "sin")                                                                               \
    X(FN_SOFTPLUS, "softplus")                                                                     \
    X(FN_SQRT, "sqrt")                                                                             \
    X(FN_TANH, "tanh")

#define PREDICATES(X)                                                                              \
    X(IS_EQUAL, "equal")                                                                           \
    X(IS_NOT_EQUAL, "not_equal")                                                                   \
    X(IS_LESS, "less")                                                                             \
    X(IS_LESS_EQUAL, "less_equal")

#define PAD_MODES(X)                                                                               \
    X(PAD_CONSTANT, "constant") /* with the real number alpha */                                   \
    X(PAD_REFLECT, "reflect")                                                                      \
    X(PAD_REPLICATE, "replicate")

// Where output index i falls in the input, for sizes `in` and `out`.
#define GRIDS(X)                                                                                   \
    X(GRID_ASYMMETRIC, "asymmetric") /* i * in / out */                                            \
    X(GRID_HALF_PIXEL, "half_pixel") /* (i + 0.5) * in / out - 0.5 */                              \
    X(GRID_CORNERS, "corners")       /* i * (in - 1) / (out - 1) */

#define ENUMERATOR(name, ...) name,
typedef enum { ROUNDINGS(ENUMERATOR) } Rounding;
typedef enum { FUNCTIONS(ENUMERATOR) } Function;
typedef enum { PREDICATES(ENUMERATOR) } Predicate;
typedef enum { PAD_MODES(ENUMERATOR) } PadMode;
typedef enum { GRIDS(ENUMERATOR) } Grid;

enum { TOP, LEFT, BOTTOM, RIGHT }; // the order of `padding`

// A real factor of multiplier / 2^shift. The multiplier is 0 or in [2^30, 2^31); shift is 1 to 62.
typedef struct {
    int32_t multiplier;
    int shift;
} Rescale;

// Factors that the source states as integers. They take the place of those that the scales imply:
// one for a product, or one for each output channel; for an add, its operands' and its result's.
typedef struct {
    const Rescale *items;
    int count;
} Rescales;

typedef struct {
    int window[2], stride[2], dilation[2]; // height, then width
    int padding[4];
    int groups;
    int axis;
    // One entry for each axis of the first input.
    int perm[MAX_RANK];    // output axis i is input axis perm[i]
    int reduced[MAX_RANK]; // 1 or 0
    int begin[MAX_RANK], step[MAX_RANK];
    int before[MAX_RANK], after[MAX_RANK];
    Shape shape;    // of the output
    float min, max; // a clamp on the real result
    float alpha;
    int transposed, reversed;
    int int64; // its plain int32 stands for the source's int64, so the host refuses to wrap it
    Rounding rounding;
    Rescales rescales;
    Function function;
    Predicate predicate;
    PadMode pad_mode;
    Grid grid;
    const char *name; // of an operator that a back end or a user defines
} Attributes;

// The defaults, with any fields given: ATTRIBUTES(.axis = 3).
#define ATTRIBUTES(...)                                                                            \
    ((Attributes){.window = {1, 1},                                                                \
                  .stride = {1, 1},                                                                \
                  .dilation = {1, 1},                                                              \
                  .groups = 1,                                                                     \
                  .step = {1, 1, 1, 1, 1, 1, 1, 1},                                                \
                  .min = -INFINITY,                                                                \
                  .max = INFINITY,                                                                 \
                  __VA_ARGS__})

// Describes a field, for code that treats them all alike, such as the text form.
typedef enum {
    FIELD_INTS,
    FIELD_PER_AXIS,
    FIELD_SHAPE,
    FIELD_REAL,
    FIELD_CHOICE,
    FIELD_RESCALES,
    FIELD_TEXT
} FieldKind;
typedef struct {
    const char *name;
    size_t offset, bytes;
    FieldKind kind;
    const char *const *choices; // ends with null
} Field;
extern const Field attribute_fields[]; // ends with a null name

const Field *field_named(const char *name); // null if there is none
bool field_equal(const Field *field, const Attributes *a, const Attributes *b, int rank);
