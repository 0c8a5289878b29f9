// For tests of passes: graphs from text, and proof that a rewrite kept their meaning.
#pragma once

#include "support/test.h"
#include "support/text.h"

// In the text, `constant ? : TYPE` stands for seeded random numbers.
Program *parse_with_random_constants(Pool *pool, const char *text);

const char *operator_names(Pool *pool, const Graph *graph); // with spaces between

void *random_data(Pool *pool, Random *random, const Value *value);

// Runs both on the same random inputs. A tolerance of 0 asks for the same bytes.
void assert_same_results(Pool *pool, const Graph *before, const Graph *after, double tolerance);
