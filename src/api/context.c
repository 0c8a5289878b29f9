#include <string.h>

#include "api/guard.h"
#include "api/pipeline.h"
#include "import/size_limits.h"
#include "ir/text.h"

const char *wick_version(void) {
    return WICK_VERSION;
}

wick_context *wick_context_new(void) {
    return context_new();
}

void wick_context_free(wick_context *context) {
    context_free(context);
}

void wick_context_listen(wick_context *context, void (*on_note)(void *, const char *),
                         void (*on_progress)(void *, const char *, int, int), void *user) {
    context->on_note = on_note;
    context->on_progress = on_progress;
    context->user = user;
}

const char *wick_error(const wick_context *context) {
    return context->error;
}

bool wick_error_is_usage(const wick_context *context) {
    return context->usage_error;
}

wick_program *wick_program_load(wick_context *context, const char *path) {
    GUARD(context, NULL);
    Program *program = load_program(context, path);
    guard_leave(context);
    return program;
}

wick_program *wick_program_parse(wick_context *context, const char *text) {
    GUARD(context, NULL);
    Pool *reading = pool_new(context);
    limit_memory_for_reading(reading, strlen(text));
    Program *program = program_parse(context, text, (Bytes){0});
    pool_free(reading);
    check_tensor_total(program);
    guard_leave(context);
    return program;
}

const char *wick_program_text(const wick_program *program) {
    GUARD(program->pool->cx, NULL);
    Writer out = {program->pool};
    program_print(&out, program, NULL);
    guard_leave(program->pool->cx);
    return written_text(&out);
}

void wick_program_free(wick_program *program) {
    program_free(program);
}
