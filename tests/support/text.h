// Programs from and to the text form.
#pragma once

#include "ir/text.h"

Program *parse_text(Pool *pool, const char *text);
const char *program_text(Pool *pool, const Program *program, Writer *blob); // the blob may be null
const char *graph_text(Pool *pool, const Graph *graph);
