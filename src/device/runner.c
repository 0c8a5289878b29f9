#include "device/runner.h"

#include <string.h>

#include "backends/cortex_m/lower.h"
#include "device/npu_bridge.h"
#include "emit/folder.h"
#include "wick_loader_checks.h"

void firmware_add_folder(Pool *pool, FirmwareOptions *options, const char *folder) {
    Names names = folder_list(pool, folder);
    for (int i = 0; i < names.count; i++)
        if (path_has_extension(names.items[i], ".c") || path_has_extension(names.items[i], ".S"))
            VEC_PUSH(pool, &options->sources, path_join(pool, folder, names.items[i]));
    VEC_PUSH(pool, &options->include_folders, path_absolute(pool, folder));
}

static const char *memory_arguments(Pool *pool, const WickFile *file) {
    Writer out = {pool};
    write_text(&out, "memories[%d]", WICK_ARENA);
    if (file->device_part->memory_bytes[WICK_STATE]) write_text(&out, ", memories[%d]", WICK_STATE);
    for (int i = WICK_FURTHER_MEMORY; i < WICK_MEMORIES && file->device_part->memory_bytes[i]; i++)
        write_text(&out, ", memories[%d]", i);
    return written_text(&out);
}

// A function that switches on the method, whose prefix goes between `before` and `after`.
static void write_switch(Writer *out, Names prefixes, const char *head, const char *before,
                         const char *after, const char *tail) {
    write_text(out, "%s\n    switch (method) {\n", head);
    for (int m = 0; m < prefixes.count; m++) {
        write_text(out, m ? "    case %d: " : "    default: ", m);
        write_text(out, "%s%s%s; break;\n", before, prefixes.items[m], after);
    }
    write_text(out, "    }\n    %s\n}\n", tail);
}

// What runner.h asks of a model, in terms of the generated header.
static const char *generated_model(Pool *pool, const WickFile *file, const Program *program) {
    Names prefixes = {0};
    for (int m = 0; m < program->methods.count; m++)
        VEC_PUSH(pool, &prefixes,
                 pool_format(pool, "%s%s", file->name, method_infix(pool, program, m)));
    const char *name = file->name, *memories = memory_arguments(pool, file);
    Writer out = {pool};
    write_text(&out, "#include \"board.h\"\n#include \"model.h\"\n#include \"runner.h\"\n"
                     "void runner_open(const ScriptHeader *header, void *const *memories) {\n"
                     "    (void)header, (void)memories;\n");
    if (file->device_part->memory_bytes[WICK_STATE])
        write_text(&out, "    %s_reset(memories[%d]);\n", name, WICK_STATE);
    write_text(&out, "}\nstatic %s_cursor cursor;\n", name);
    write_switch(&out, prefixes,
                 "void *runner_input(int method, int index, void *arena) { void *port;",
                 "port = ", "_input(arena, index)", "return port;");
    write_switch(
        &out, prefixes,
        "const void *runner_output(int method, int index, void *arena) { const void *port;",
        "port = ", "_output(arena, index)", "return port;");
    write_switch(&out, prefixes,
                 "int runner_run(int method, void *const *memories, size_t *stack) { int status;",
                 "RUNNER_MEASURED(status, stack, ", pool_format(pool, "_run(%s))", memories),
                 "return status;");
    write_switch(
        &out, prefixes,
        "int runner_step(int method, void *const *memories, bool start, bool *done) { int status;\n"
        "    if (start) cursor.offset = cursor.iteration = cursor.done = 0;",
        "status = ", pool_format(pool, "_step(&cursor, %s)", memories),
        "*done = cursor.done; return status;");
    return written_text(&out);
}

static const Kernel *find_kernel(Pool *pool, const DeviceRun *run, Kernels known,
                                 const char *name) {
    for (int i = 0; i < known.count; i++)
        if (!strcmp(known.items[i]->name, name)) return known.items[i];
    if (!run->build.sources.count || !is_identifier(name)) return NULL; // the loader will name it
    Kernel *users = NEW(pool, Kernel);
    users->name = name;
    return users;
}

// Links only the kernels that the file asks for, and that the core can run.
static void add_loader(Pool *pool, const DeviceRun *run, const WickFile *file, const char *cpu,
                       const char *folder) {
    const wick_file_header *header = file->device_part;
    const uint32_t *names = wick_file_at(header, header->kernels.offset);
    Kernels known = kernels_for(pool, target_named(pool->cx, cpu, NULL, NULL).isa), linked = {0};
    if (file->target.npu) add_npu_kernels(pool, &known);
    for (uint32_t i = 0; i < header->kernels.count; i++) {
        if (!wick_check_name(header, names[i])) continue;
        const Kernel *kernel = find_kernel(pool, run, known, wick_file_at(header, names[i]));
        if (kernel) VEC_PUSH(pool, &linked, kernel);
    }
    output_files_write(pool, emit_loader(pool, linked.items, linked.count), folder);
}

// The assembler finds the data on the include path, so no path is written into a source.
static void add_to_flash(Pool *pool, const char *folder, const char *symbol, Bytes data) {
    file_write(pool->cx, pool_format(pool, "%s/%s.bin", folder, symbol), data);
    file_write_text(pool->cx, pool_format(pool, "%s/%s.S", folder, symbol),
                    pool_format(pool,
                                ".section .rodata.%s, \"a\"\n.global %s, %s_end\n.balign %d\n"
                                "%s:\n.incbin \"%s.bin\"\n%s_end:\n",
                                symbol, symbol, symbol, WICK_FILE_ALIGN, symbol, symbol, symbol));
}

static Names copy_names(Pool *pool, Names names) {
    return (Names){pool_copy(pool, names.items, names.count * sizeof *names.items), names.count,
                   names.count};
}

Firmware build_runner(Pool *pool, const DeviceRun *run, const WickFile *file,
                      const Program *program, Bytes script) {
    FirmwareOptions options = run->build;
    options.sources = copy_names(pool, options.sources);
    options.flags = copy_names(pool, options.flags);
    options.include_folders = copy_names(pool, options.include_folders);
    if (!options.cpu) options.cpu = file->target.cpu->name;
    const char *folder = folder_temporary(pool), *runner = path_join(pool, folder, "boards/runner");
    device_sources_write(pool, "boards/runner/", folder);
    VEC_PUSH(pool, &options.sources, path_join(pool, runner, "runner.c"));
    VEC_PUSH(pool, &options.include_folders, runner);
    if (path_is_folder(run->path)) {
        file_write_text(pool->cx, path_join(pool, folder, "generated.c"),
                        generated_model(pool, file, program));
        firmware_add_folder(pool, &options, run->path);
    } else {
        add_loader(pool, run, file, options.cpu, folder);
        add_to_flash(pool, folder, "runner_file",
                     (Bytes){(const uint8_t *)file->device_part, file->device_part->bytes});
        VEC_PUSH(pool, &options.sources, path_join(pool, runner, "loaded.c"));
    }
    if (run->self_test) {
        add_to_flash(pool, folder, "runner_script", script);
        VEC_PUSH(pool, &options.flags, "-DRUNNER_SELF_TEST");
    }
    if (file->target.npu && !options.corstone) npu_bridge_add_driver(pool, &options);
    firmware_add_folder(pool, &options, folder);
    return firmware_build(pool, &options);
}
