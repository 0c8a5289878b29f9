// compile_text GRAPH FOLDER NPU [OPTION[=VALUE]]...
// Compiles a quantised graph in the text form for a Cortex-M55 with that NPU.
#include <string.h>

#include "api/pipeline.h"
#include "support/text.h"
#include "support/tool.h"

static void compile(Pool *pool, char **arguments, int count) {
    Context *cx = pool->cx;
    if (count < 3) fail_usage(cx, "usage: compile_text GRAPH FOLDER NPU [OPTION[=VALUE]]...");
    Options *options = options_new(pool);
    for (int i = 3; i < count; i++) {
        char *equals = strchr(arguments[i], '=');
        if (equals) *equals = 0;
        options_set(options, arguments[i], equals ? equals + 1 : NULL);
    }
    Program *program = parse_text(pool, (const char *)file_read(pool, arguments[0]).data);
    program->quantised = true;
    PassManager *manager = pass_manager_new(cx, target_named(cx, "cortex-m55", NULL, arguments[2]));
    transform_program(manager, program, options);
    output_folder_write(cx, arguments[1], lower_to_build(manager, program, options, NULL)->files);
}

int main(int argc, char **argv) {
    return tool_main(compile, argc, argv);
}
