// The flash that model.h states rests on each kernel's code_bytes, so each is linked and measured.
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cortex_m/lower.h"
#include "base/process.h"
#include "device/run.h"
#include "emit/folder.h"
#include "support/application.h"

static Firmware build_all(Pool *pool, FirmwareOptions options, Kernels kernels) {
    const char *folder = folder_temporary(pool);
    output_files_write(pool, emit_loader(pool, kernels.items, kernels.count), folder);
    file_write_text(pool->cx, path_join(pool, folder, "main.c"), "int main(void) { return 0; }\n");
    firmware_add_folder(pool, &options, folder);
    return firmware_build(pool, &options);
}

// Of the rows that name one kernel, the one that states the least.
static Kernels distinct_kernels(Pool *pool, Isa isa) {
    Kernels rows = kernels_for(pool, isa), kernels = {0};
    for (int i = 0; i < rows.count; i++) {
        int at = 0;
        while (at < kernels.count && strcmp(kernels.items[at]->name, rows.items[i]->name) != 0)
            at++;
        if (at == kernels.count) VEC_PUSH(pool, &kernels, rows.items[i]);
        if (rows.items[i]->code_bytes < kernels.items[at]->code_bytes)
            kernels.items[at] = rows.items[i];
    }
    return kernels;
}

static int count_oversized(Pool *pool, const char *cpu, const char *compiler) {
    Kernels kernels = distinct_kernels(pool, target_named(pool->cx, cpu, NULL, NULL).isa);
    Firmware all =
        build_all(pool,
                  (FirmwareOptions){cpu, .compiler = compiler,
                                    .optimization = strcmp(compiler, "gcc") ? "-Os" : "-O2"},
                  kernels);
    Command *links = NEW_ARRAY(pool, Command, kernels.count),
            size = {.package = "binutils-arm-none-eabi"};
    command_add(pool, &size, "arm-none-eabi-size");
    for (int i = 0; i < kernels.count; i++) {
        const char *elf = pool_format(pool, "%s/%d.elf", all.folder, i);
        command_add(pool, &links[i], "arm-none-eabi-gcc", pool_format(pool, "-mcpu=%s", cpu),
                    all.core->has_fpu ? "-mfloat-abi=hard" : "-mfloat-abi=soft", "-nostartfiles",
                    "-o", elf,
                    pool_format(pool, "-Wl,--gc-sections,-e,wick_%s", kernels.items[i]->name));
        // The last two objects are the board's.
        command_add_all(pool, &links[i], (Names){all.objects.items, all.objects.count - 2});
        command_add(pool, &links[i], "-lm");
        command_add(pool, &size, elf);
    }
    Outcome *outcomes = commands_run(pool, links, kernels.count);
    for (int i = 0; i < kernels.count; i++) command_check(pool->cx, &links[i], outcomes[i]);
    int oversized = 0;
    const char *line = command_output(pool, &size);
    for (int i = 0; i < kernels.count; i++) {
        line = strchr(line, '\n') + 1;
        long bytes = strtol(line, NULL, 10);
        assert_true(bytes > 0);
        if (bytes <= kernels.items[i]->code_bytes) continue;
        print_error("%s takes %ld bytes on the %s with %s, over its code_bytes of %d\n",
                    kernels.items[i]->name, bytes, cpu, compiler, kernels.items[i]->code_bytes);
        oversized++;
    }
    return oversized;
}

static void no_kernel_passes_its_code_bytes(void **state) {
    const char *const cores[] = {"cortex-m0plus", "cortex-m4", "cortex-m55"};
    int oversized = 0;
    for (int i = 0; i < COUNT_OF(cores); i++)
        oversized +=
            count_oversized(*state, cores[i], "gcc") + count_oversized(*state, cores[i], "clang");
    assert_int_equal(oversized, 0);
}

// Params are copied whole into the output, where padding would differ from run to run.
static void no_kernel_header_pads_a_struct(void **state) {
    Pool *pool = *state;
    Kernels kernels = kernels_for(pool, ISA_HELIUM);
    add_npu_kernels(pool, &kernels);
    OutputFiles files = emit_loader(pool, kernels.items, kernels.count);
    const char *folder = folder_temporary(pool);
    output_files_write(pool, files, folder);
    Writer source = {pool};
    write_text(&source, "#include \"wick_loader.h\"\n#pragma GCC diagnostic error \"-Wpadded\"\n");
    for (int i = 0; i < files.count; i++)
        if (path_has_extension(files.items[i].name, ".h"))
            write_text(&source, "#include \"%s\"\n", files.items[i].name);
    write_text(&source, "int main(void) { return 0; }");
    FirmwareOptions options = {"cortex-m55"};
    VEC_PUSH(pool, &options.flags, pool_format(pool, "-I%s", folder));
    build_application(pool, options, written_text(&source));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(no_kernel_passes_its_code_bytes),
                                       TEST(no_kernel_header_pads_a_struct)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
