#include "device/firmware.h"

#include <string.h>

#include "base/embedded.h"
#include "base/process.h"
#include "device/fvp.h"

Names device_sources_write(Pool *pool, const char *prefix, const char *folder) {
    Names paths = {0};
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (strncmp(file->path, prefix, strlen(prefix)) != 0) continue;
        const char *path = path_join(pool, folder, file->path);
        folder_create(pool, pool_format(pool, "%.*s", (int)(path_file_name(path) - path), path));
        file_write_text(pool->cx, path, file->text);
        VEC_PUSH(pool, &paths, path);
    }
    return paths;
}

static void add_core_flags(Pool *pool, Command *command, const FirmwareOptions *options) {
    const EmulatedCore *core = emulated_core(pool->cx, options->cpu);
    const char *usual_abi = core->has_fpu ? "hard" : "soft";
    command_add(
        pool, command, pool_format(pool, "-mcpu=%s", core->build_as), "-mthumb",
        pool_format(pool, "-mfloat-abi=%s", options->float_abi ? options->float_abi : usual_abi));
}

static Command gcc_command(Pool *pool, const FirmwareOptions *options) {
    Command command = {.package = "gcc-arm-none-eabi"};
    command_add(pool, &command, "arm-none-eabi-gcc");
    add_core_flags(pool, &command, options);
    return command;
}

// Clang has no C library of its own, so it borrows the one that GCC links.
static const char *c_library_headers(Pool *pool, const FirmwareOptions *options) {
    Command command = {.package = "gcc-arm-none-eabi"};
    command_add(pool, &command, "arm-none-eabi-gcc", "-print-file-name=libc.a");
    const char *library = command_output(pool, &command);
    if (*library != '/')
        fail(pool->cx, "there is no C library for %s; install the package libnewlib-arm-none-eabi",
             options->cpu);
    return pool_format(pool, "%.*s../include", (int)(path_file_name(library) - library), library);
}

static Command compiler_command(Pool *pool, const FirmwareOptions *options) {
    const char *headers = c_library_headers(pool, options);
    if (!options->compiler || !strcmp(options->compiler, "gcc")) return gcc_command(pool, options);
    if (strcmp(options->compiler, "clang") != 0)
        fail_usage(pool->cx, "unknown compiler %s; choose gcc or clang", options->compiler);
    Command command = {.package = "clang"};
    command_add(pool, &command, program_exists(pool, "clang-19") ? "clang-19" : "clang",
                "--target=arm-none-eabi", "-fshort-enums", "-isystem", headers);
    add_core_flags(pool, &command, options);
    return command;
}

static Names compile(Pool *pool, const FirmwareOptions *options, const char *folder) {
    Command common = compiler_command(pool, options);
    command_add(pool, &common, options->optimization ? options->optimization : "-O2", "-pipe",
                "-ffunction-sections", "-fdata-sections");
    for (int i = 0; i < options->include_folders.count; i++)
        command_add(pool, &common, "-I", options->include_folders.items[i]);
    command_add(pool, &common, "-I", path_join(pool, folder, "boards/qemu"));
    command_add_all(pool, &common, options->flags);

    Names sources = {0}, objects = {0};
    for (int i = 0; i < options->sources.count; i++)
        VEC_PUSH(pool, &sources, path_absolute(pool, options->sources.items[i]));
    VEC_PUSH(pool, &sources, path_join(pool, folder, "boards/qemu/start.c"));
    VEC_PUSH(pool, &sources, path_join(pool, folder, "boards/qemu/semihosting.c"));

    Command *commands = NEW_ARRAY(pool, Command, sources.count);
    for (int i = 0; i < sources.count; i++) {
        VEC_PUSH(pool, &objects, pool_format(pool, "%s/%d.o", folder, i));
        commands[i].package = common.package;
        command_add_all(pool, &commands[i], common.arguments);
        command_add(pool, &commands[i], "-c", sources.items[i], "-o", objects.items[i]);
    }
    Outcome *outcomes = commands_run(pool, commands, sources.count);
    for (int i = 0; i < sources.count; i++) command_check(pool->cx, &commands[i], outcomes[i]);
    return objects;
}

static void link_image(Pool *pool, const FirmwareOptions *options, Firmware firmware) {
    const Board *board = firmware.core->board;
    Command command = gcc_command(pool, options);
    command_add(pool, &command, "-nostartfiles", "-Wl,--gc-sections,-z,noexecstack",
                pool_format(pool, "-Wl,--defsym=BOARD_VECTORS=%u", board->vectors),
                pool_format(pool, "-Wl,--defsym=BOARD_FLASH=%u", board->flash),
                pool_format(pool, "-Wl,--defsym=BOARD_FLASH_BYTES=%u", board->flash_bytes),
                pool_format(pool, "-Wl,--defsym=BOARD_RAM=%u", board->ram),
                pool_format(pool, "-Wl,--defsym=BOARD_RAM_BYTES=%u", board->ram_bytes), "-T",
                path_join(pool, firmware.folder, "boards/qemu/board.ld"), "-o", firmware.elf);
    command_add_all(pool, &command, firmware.objects);
    command_add(pool, &command, "-lm");
    command_output(pool, &command);
}

Firmware firmware_build(Pool *pool, const FirmwareOptions *options) {
    if (options->corstone) return corstone_build(pool, options);
    Firmware firmware = {.core = emulated_core(pool->cx, options->cpu),
                         .folder = path_absolute(pool, folder_temporary(pool))};
    firmware.elf = path_join(pool, firmware.folder, "firmware.elf");
    device_sources_write(pool, "boards/qemu/", firmware.folder);
    firmware.objects = compile(pool, options, firmware.folder);
    link_image(pool, options, firmware);
    return firmware;
}
