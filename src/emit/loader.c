// The sources of a firmware that loads .wick files.
#include "base/files.h"
#include "base/map.h"
#include "base/writer.h"
#include "emit/c_runtime.h"

OutputFiles emit_loader(Pool *pool, const Kernel *const *kernels, int count) {
    OutputFiles files = {0};
    Writer list = {pool}, rows = {pool};
    Map listed = {pool};
    add_runtime_source(pool, &files, "wick_loader.h", NULL);
    write_text(&list,
               "/* The kernels that this firmware links. Remove those that it does not need. */\n"
               "#include \"wick_loader.h\"\n\n");
    for (int i = 0; i < count; i++) {
        if (map_get(&listed, kernels[i]->name)) continue;
        map_put(&listed, kernels[i]->name, &listed);
        const char *symbol = kernel_symbol(pool, kernels[i], NULL);
        if (kernels[i]->source)
            add_runtime_source(pool, &files, path_file_name(kernels[i]->source), NULL);
        write_text(&list, "wick_kernel %s;\nwick_describe %s_describe;\n", symbol, symbol);
        write_text(&rows, "    {\"%s\", %s, %s_describe},\n", kernels[i]->name, symbol, symbol);
    }
    write_text(
        &list,
        "\nconst wick_linked_kernel wick_linked_kernels[] = {\n%s    {NULL, NULL, NULL},\n};\n",
        written_text(&rows));
    VEC_PUSH(pool, &files, (OutputFile){"wick_linked_kernels.c", written_bytes(&list)});
    return files;
}
