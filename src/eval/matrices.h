// Matrix products through BLAS, for floats and for codes. Integer sums are exact in any order: they
// are formed in doubles, or for 8-bit codes in floats, a few hundred products at a time.
#pragma once

#include "eval/operators.h"

// Multiplies rows of numbers by a node's second operand.
typedef struct {
    const Call *call;
    bool exact;
    size_t bytes;       // of a number: a float or a double
    int depth, columns; // of the second operand's matrices
    bool transposed;    // they are stored as [columns, depth]
    int stride;         // between rows of sums
    void *block, *partial_sums;
} Multiplier;
Multiplier multiplier_of(const Call *call, int most_rows, int depth, int columns);

// The bytes of the numbers that the node's products take.
size_t number_bytes(const Call *call);
// A whole input as such numbers, less its zero point.
const void *input_numbers(const Call *call, int input);

// Multiplies [rows, depth] by the matrix of that index. Sums are doubles if exact, else floats.
void multiply(const Multiplier *m, const void *numbers, int rows, size_t matrix, void *sums);
