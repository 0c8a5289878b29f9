// Builds a TOSA 1.0 graph and writes it as a FlatBuffer. The builder also steers clear of the
// patterns that Vela miscompiles, which docs/ethos-u.md lists.
#pragma once

#include "formats/flatbuffer_builder.h"
#include "ir/arithmetic.h"
#include "ir/target.h"

enum { TOSA_MAX_RANK = 6 };

// The numbers are the schema's.
typedef enum {
    TOSA_BOOL = 1,
    TOSA_I8 = 3,
    TOSA_I16 = 4,
    TOSA_I32 = 5,
    TOSA_I48 = 6,
    TOSA_SHAPE = 10
} TosaType;

typedef enum {
    TOSA_INPUT, // not an operator
    TOSA_ARGMAX = 1,
    TOSA_AVG_POOL2D = 2,
    TOSA_CONV2D = 3,
    TOSA_DEPTHWISE_CONV2D = 5,
    TOSA_MATMUL = 7,
    TOSA_MAX_POOL2D = 8,
    TOSA_CLAMP = 11,
    TOSA_ADD = 15,
    TOSA_SHIFT_RIGHT = 16,
    TOSA_INTDIV = 20,
    TOSA_LOGICAL_AND = 21,
    TOSA_SHIFT_LEFT = 22,
    TOSA_LOGICAL_OR = 24,
    TOSA_MAXIMUM = 26,
    TOSA_MINIMUM = 27,
    TOSA_MUL = 28,
    TOSA_SUB = 30,
    TOSA_TABLE = 31,
    TOSA_CLZ = 35,
    TOSA_LOGICAL_NOT = 40,
    TOSA_SELECT = 45,
    TOSA_EQUAL = 46,
    TOSA_GREATER = 47,
    TOSA_GREATER_EQUAL = 48,
    TOSA_REDUCE_MAX = 51,
    TOSA_REDUCE_MIN = 52,
    TOSA_REDUCE_SUM = 54,
    TOSA_CONCAT = 55,
    TOSA_PAD = 56,
    TOSA_RESHAPE = 57,
    TOSA_REVERSE = 58,
    TOSA_SLICE = 59,
    TOSA_TILE = 60,
    TOSA_TRANSPOSE = 61,
    TOSA_GATHER = 62,
    TOSA_RESIZE = 64,
    TOSA_CAST = 65,
    TOSA_RESCALE = 66,
    TOSA_CONST = 67,
    TOSA_IDENTITY = 68,
    TOSA_CONST_SHAPE = 75,
} TosaOp;

enum { TOSA_PROPAGATE_NAN = 1 };

typedef struct Tosa Tosa;

// An operator and its one result.
typedef struct Expr {
    Tosa *graph;
    int id;
    TosaOp op;
    TosaType type;
    Shape shape;
    struct Expr **inputs;
    int input_count;
    FlatRef attributes;    // 0 if it has none
    Bytes data;            // of a constant
    struct Expr *reshaped; // heads the list of its reshapes, or in one of those, links it
    // A clamp over the type's whole range follows it. Vela fuses no rescale and moves no slice
    // across one, and folds it into arithmetic at no cost.
    bool fenced;
} Expr;
typedef VEC(Expr *) Exprs;

struct Tosa {
    Pool *pool;
    NpuFamily family;
    FlatBuilder file;
    Exprs all, inputs, outputs;
};

Tosa *tosa_new(Pool *pool, NpuFamily family);
Bytes tosa_finish(Tosa *g); // leaves out what no output needs

Expr *tosa_input(Tosa *g, TosaType type, Shape shape);
void tosa_output(Expr *x);
Expr *tosa_constant(Tosa *g, TosaType type, Shape shape, const void *data); // in the file's form
Expr *tosa_numbers(Tosa *g, TosaType type, Shape shape, const int64_t *numbers);
Expr *tosa_scalar(Tosa *g, TosaType type, int64_t number);
Expr *tosa_sizes(Tosa *g, const int *sizes, int count);
FlatRef tosa_ints(Tosa *g, const int *ints, int count); // for an attribute

Expr *tosa_op(TosaOp op, TosaType type, Shape shape, FlatRef attributes, Expr *const *inputs,
              int count);
#define TOSA_OP(op, type, shape, attributes, ...)                                                  \
    tosa_op(op, type, shape, attributes, (Expr *[]){__VA_ARGS__},                                  \
            (int)(sizeof((Expr *[]){__VA_ARGS__}) / sizeof(Expr *)))

Expr *tosa_source(Expr *x); // above any reshapes
Expr *tosa_fence(Expr *x);
int32_t tosa_type_max(TosaType type);
int tosa_row_length(int count, int longest); // the greatest divisor within that

// Movement. Each returns x itself where it would change nothing.
Expr *tosa_reshape(Expr *x, Shape shape);
Expr *tosa_with_rank(Expr *x, int rank);
Expr *tosa_around(Expr *x, int axis); // as [before, the axis, after]
Expr *tosa_transpose(Expr *x, const int *perm);
// Swaps the last two of three axes, in the form that cancels the swap that Vela puts in a matmul.
Expr *tosa_cancelled_transpose(Expr *x);
Expr *tosa_slice(Expr *x, const int *begin, Shape shape);
Expr *tosa_part(Expr *x, int axis, int begin, int count);
Expr *tosa_concat(Expr *const *parts, int count, int axis);
Expr *tosa_pad(Expr *x, const int *before, const int *after, int64_t filler);
Expr *tosa_broadcast(Expr *x, Shape shape);

// Arithmetic, in tosa_arithmetic.c.
typedef struct {
    TosaType type;
    Rescale rescale;            // left as zeros, a factor of 1
    const Rescale *per_channel; // instead
    int input_zero, output_zero;
    bool twice; // it rounds as ROUND_DOUBLE does
    bool unsigned_input, unsigned_output;
    bool fuses; // into the operator that reads it, as Vela is sure to do
} Rescaling;
Expr *tosa_rescale_by(Expr *x, Rescaling rescaling);
#define tosa_rescale(x, ...) tosa_rescale_by(x, (Rescaling){__VA_ARGS__})
#define POWER_OF_TWO(exponent) ((Rescale){1 << 30, 30 - (exponent)})

// Both give int32. Vela fuses the first into a sum, or into an operator with two such operands.
// The second is the cheaper beside an operand that really has 32 bits.
Expr *tosa_widen(Expr *x, int zero_point);
Expr *tosa_extend(Expr *x);

Expr *tosa_narrow(Expr *x, TosaType type, int zero_point); // saturates
Expr *tosa_clamp(Expr *x, int32_t min, int32_t max);
Expr *tosa_table(Expr *x, const int8_t *entries);
Expr *tosa_interpolate(Expr *x, const int16_t *curve, TosaType type); // as interpolate()
Expr *tosa_reduce(TosaOp op, Expr *x, int axis);

// Operands broadcast. A right shift rounds, as shift_round() does, and so does a product's.
Expr *tosa_binary(TosaOp op, Expr *a, Expr *b);
Expr *tosa_by_number(TosaOp op, Expr *a, int32_t number);
Expr *tosa_multiply(Expr *a, Expr *b, int shift);
Expr *tosa_times(Expr *a, int32_t number, int shift);
Expr *tosa_scale(Expr *x, Rescale rescale, bool twice); // from int32 to int32
Expr *tosa_leading_zeros(Expr *x);
