#include "support/text.h"

Program *parse_text(Pool *pool, const char *text) {
    return program_parse(pool->cx, text, (Bytes){0});
}

const char *program_text(Pool *pool, const Program *program, Writer *blob) {
    Writer out = {pool};
    program_print(&out, program, blob);
    return written_text(&out);
}

const char *graph_text(Pool *pool, const Graph *graph) {
    Program alone = {pool};
    VEC_PUSH(pool, &alone.methods, (Graph *)graph);
    return program_text(pool, &alone, NULL);
}
