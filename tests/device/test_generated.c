// Output folders and the generic runner under QEMU.
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "device/run.h"
#include "emit/folder.h"
#include "emit/wick_file.h"
#include "eval/eval.h"
#include "support/application.h"
#include "support/networks.h"
#include "support/text.h"

static const char single_add[] =
    "input \"a\" %a : i8[1,64] scale=0.5 zero=-2\n"
    "input \"b*/\" %b : i8[1,64] scale=0.25\n"
    "%y = add %a %b rounding=double : i8[1,64] scale=0.75 zero=1\noutput \"sum\" %y\n";

// Two methods share a running total.
static const char counter[] =
    "method \"add\"\n"
    "%start = constant 1,2,3 : i8[3] scale=1\n"
    "input \"x\" %x : i8[3] scale=1\n"
    "input \"total\" %total : i8[3] scale=1 state %start\n"
    "%y = add %x %total\noutput \"y\" %y\noutput \"total\" %y state\n"
    "method \"read out\"\n"
    "%start = constant 1,2,3 : i8[3] scale=1\n"
    "%one = constant 1,0,1 : i8[3] scale=1\n"
    "input \"total\" %total : i8[3] scale=1 state %start\n"
    "%y = sub %total %one\noutput \"y\" %y\noutput \"total\" %total state\n";

static const char *write_folder(Pool *pool, const Plan *plan, const char *name) {
    const char *folder = folder_temporary(pool);
    output_files_write(pool, emit_c(pool, plan, name), folder);
    file_write(pool->cx, path_join(pool, folder, "model.wick"),
               emit_wick_file(pool, plan, plan->lowered->program, name));
    return folder;
}

static const Plan *plan_text(Pool *pool, const char *text, const char *cpu) {
    return plan_program(pool, lower_for(pool, parse_text(pool, text), cpu), NULL);
}

static const Plan *tight_plan(Pool *pool, const Program *program, const char *cpu,
                              PlanOptions options) {
    const Lowered *lowered = lower_for(pool, program, cpu);
    options.ram = least_ram(pool, lowered, options) * 5 / 4;
    return plan_program(pool, lowered, &options);
}

static DeviceResult run_and_compare(Pool *pool, const Plan *plan, DeviceRun run) {
    const Graph *graph = plan->lowered->program->methods.items[0];
    Sample sample = first_sample(pool, &(Random){1}, graph);
    const Value *result = graph->outputs.items[0].value;
    void *output = pool_alloc(pool, value_bytes(result), 1);
    run.invocations = &(Invocation){0, sample.inputs, &output};
    run.count = 1;
    DeviceResult outcome = device_run(pool, &run);
    assert_same_elements(result, output, sample.outputs[0], run.path);
    return outcome;
}

// Code and constants that these entry points need, linked with the compiler's helpers alone.
static size_t linked_bytes(Pool *pool, const char *folder, const char *cpu, const char *entries) {
    FirmwareOptions options = {0};
    firmware_add_folder(pool, &options, folder);
    const char *elf = path_join(pool, folder, "alone.elf");
    Command link = {.package = "gcc-arm-none-eabi"}, size = link;
    command_add(pool, &link, "arm-none-eabi-gcc", pool_format(pool, "-mcpu=%s", cpu),
                "-mfloat-abi=softfp", "-O2", "-ffunction-sections", "-fdata-sections", "-nostdlib",
                "-Wl,--gc-sections,-T,/dev/null", entries, "-o", elf);
    command_add_all(pool, &link, options.sources);
    command_add(pool, &link, "-lgcc");
    command_output(pool, &link);
    command_add(pool, &size, "arm-none-eabi-size", elf);
    char *columns = strchr(command_output(pool, &size), '\n');
    size_t flash = strtoul(columns, &columns, 10), data = strtoul(columns, &columns, 10);
    assert_int_equal(data + strtoul(columns, NULL, 10), 0);
    return flash;
}

// Every other build keeps frame pointers, which take a register from the compiler.
static void each_compiler_is_exact_and_keeps_the_stack_bound(void **state) {
    Pool *pool = *state;
    static const FirmwareOptions builds[] = {
        {"cortex-m55", .compiler = "gcc", .optimization = "-O3"},
        {"cortex-m4", .compiler = "clang", .optimization = "-Os"},
        {"cortex-m4", .compiler = "gcc", .optimization = "-O0", .float_abi = "soft"},
        {"cortex-m0plus", .compiler = "gcc", .optimization = "-Os"},
        {"cortex-m0plus", .compiler = "clang", .optimization = "-O3"},
        {"cortex-m55", .compiler = "clang", .optimization = "-O0", .float_abi = "soft"},
    };
    for (int i = 0; i < COUNT_OF(builds); i++) {
        PlanOptions options = {0};
        if (i) VEC_PUSH(pool, &options.memories, (Memory){"tcm", 512});
        const Plan *plan =
            tight_plan(pool, residual_network(pool, 1, 12, 4), builds[i].cpu, options);
        DeviceRun run = {write_folder(pool, plan, "model"), builds[i]};
        const char *flags[] = {"-Wall", "-Wextra", "-Werror",
                               i % 2 ? "-fno-omit-frame-pointer" : "-fomit-frame-pointer"};
        run.build.flags = (Names){flags, COUNT_OF(flags)};
        size_t stack_bytes = run_and_compare(pool, plan, run).stack_bytes;
        if (strcmp(builds[i].optimization, "-O0") != 0)
            assert_in_range(stack_bytes, 1, plan->stack_bytes);
    }
}

static void steps_under_interrupts_give_the_same_result(void **state) {
    Pool *pool = *state;
    const Plan *plan =
        tight_plan(pool, residual_network(pool, 2, 24, 8), "cortex-m55", (PlanOptions){0});
    // Counting instructions makes the interrupts independent of the host's speed.
    static const char *clock[] = {"-icount", "shift=5"};
    DeviceRun run = {write_folder(pool, plan, "model"), .qemu.arguments = {clock, COUNT_OF(clock)},
                     .stepwise = true};
    assert_true(run_and_compare(pool, plan, run).interrupts > 100);
}

static void methods_share_state(void **state) {
    Pool *pool = *state;
    const char *folder = write_folder(pool, plan_text(pool, counter, "cortex-m4"), "tally");
    const char *paths[] = {folder, path_join(pool, folder, "model.wick")};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        int8_t results[3][3] = {0};
        const void *inputs[] = {(int8_t[]){10, 20, 30}};
        const Invocation calls[] = {{0, inputs, (void *[]){results[0]}},
                                    {0, inputs, (void *[]){results[1]}},
                                    {1, NULL, (void *[]){results[2]}}};
        device_run(pool, &(DeviceRun){paths[i], .invocations = calls, .count = 3, .checked = true});
        assert_memory_equal(results, ((int8_t[]){11, 22, 33, 21, 42, 63, 20, 42, 62}),
                            sizeof results);
    }
}

static void the_self_test_passes_or_fails(void **state) {
    Pool *pool = *state;
    const Program *program = parse_text(pool, single_add);
    const char *folder = write_folder(
        pool, plan_program(pool, lower_for(pool, program, "cortex-m4"), NULL), "model");
    Sample sample = random_sample(pool, &(Random){1}, program->methods.items[0]);
    DeviceRun run = {path_join(pool, folder, "model.wick"),
                     .invocations = &(Invocation){0, sample.inputs, sample.outputs}, .count = 1,
                     .self_test = true};
    assert_contains(device_run(pool, &run).printed, "PASS");
    ((int8_t *)sample.outputs[0])[63] ^= 1;
    assert_fails(pool->cx, "FAIL", device_run(pool, &run));
    run.build.cpu = "cortex-m0";
    assert_fails(pool->cx, "instructions that this core lacks", device_run(pool, &run));
}

typedef struct {
    Pool *pool;
    VEC(Bytes) expected;
    int seen;
} Layers;

static void keep_result(void *user, const Value *value, const void *data) {
    Layers *layers = user;
    if (value->producer)
        VEC_PUSH(layers->pool, &layers->expected,
                 (Bytes){pool_copy(layers->pool, data, value_bytes(value)), value_bytes(value)});
}

static void compare_result(void *user, int invocation, const TracedValue *value) {
    Layers *layers = user;
    Bytes expected = layers->expected.items[layers->seen++];
    assert_int_equal(invocation, 0);
    assert_contains(value->label, "block.0");
    assert_int_equal(value->data.size, expected.size);
    assert_memory_equal(value->data.data, expected.data, expected.size);
}

static void a_trace_gives_each_fused_layer_whole(void **state) {
    Pool *pool = *state;
    const Program *program = residual_network(pool, 1, 12, 4);
    const Plan *plan = tight_plan(pool, program, "cortex-m4", (PlanOptions){0});
    Layers layers = {pool};
    Sample sample = first_sample(pool, &(Random){1}, program->methods.items[0]);
    evaluator_run(evaluator_new(pool, program->methods.items[0]), sample.inputs, sample.outputs,
                  keep_result, &layers);
    const char *file = path_join(pool, write_folder(pool, plan, "model"), "model.wick");
    run_and_compare(pool, plan, (DeviceRun){file, .observe = compare_result, .user = &layers});
    assert_int_equal(layers.seen, 4);
}

static const char two_models_main[] =
    "#include <string.h>\n#include \"left.h\"\n#include \"right.h\"\n"
    "#define LARGER(a, b) ((a) > (b) ? (a) : (b))\n"
    "static char arena[LARGER(LEFT_ARENA_BYTES, RIGHT_ARENA_BYTES)] __attribute__((aligned(64)));\n"
    "int main(void) {\n"
    "    for (int i = 0; i < 2; i++) {\n"
    "        board_load(\"left.in\", left_input(arena, left_input_index(\"x\")), "
    "LEFT_INPUT_0_BYTES);\n"
    "        if (left_run(arena)) return 1;\n"
    "        board_save(\"left.out\", left_output(arena, LEFT_OUTPUT_INDEX_Y), "
    "LEFT_OUTPUT_0_BYTES);\n"
    "        board_load(\"right.in\", right_input(arena, 0), RIGHT_INPUT_0_BYTES);\n"
    "        if (right_run(arena)) return 2;\n"
    "        board_save(\"right.out\", right_output(arena, 0), RIGHT_OUTPUT_0_BYTES);\n"
    "    }\n"
    "    if (left_input(arena, 1) || left_output_index(\"x\") != -1) return 3;\n"
    "    if (left_quantise_input_0(0.49f) != 7 || left_quantise_input_0(-99) != -128) return 4;\n"
    "    if (left_quantise(2.5f, 1, 0, -9, 9) != 2 || left_quantise(-3.5f, 1, 0, -9, 9) != -4) "
    "return 5;\n"
    "    return left_dequantise_output_0(-3) != 0 || left_dequantise_output_0(1) != 4 * 0.05f;\n"
    "}\n";

static void two_models_alternate_in_one_arena(void **state) {
    Pool *pool = *state;
    static const char *const names[] = {"left", "right"};
    FirmwareOptions options = {"cortex-m55"};
    const Graph *graphs[2];
    for (int i = 0; i < 2; i++) {
        const Program *program = residual_network(pool, 1, 8 + 4 * i, 4);
        graphs[i] = program->methods.items[0];
        firmware_add_folder(
            pool, &options,
            write_folder(pool, tight_plan(pool, program, options.cpu, (PlanOptions){0}), names[i]));
    }
    Firmware firmware = build_application(pool, options, two_models_main);
    Sample samples[2];
    for (int i = 0; i < 2; i++) {
        samples[i] = random_sample(pool, &(Random){i}, graphs[i]);
        file_write(pool->cx, pool_format(pool, "%s/%s.in", firmware.folder, names[i]),
                   (Bytes){samples[i].inputs[0], value_bytes(graphs[i]->inputs.items[0].value)});
    }
    qemu_run(pool, &firmware, NULL);
    for (int i = 0; i < 2; i++)
        assert_same_elements(
            graphs[i]->outputs.items[0].value,
            file_read(pool, pool_format(pool, "%s/%s.out", firmware.folder, names[i])).data,
            samples[i].outputs[0], names[i]);
}

static const char hooked_main[] =
    "#include \"model.h\"\n"
    "static char arena[MODEL_ARENA_BYTES] __attribute__((aligned(64)));\n"
    "static int running = -1, calls;\n"
    "void model_before_call(int layer) { running = layer; }\n"
    "void model_after_call(int layer, const void *output) {\n"
    "    calls += layer == running && (size_t)((const char *)output - arena) < sizeof arena;\n"
    "    running = -1;\n"
    "}\n"
    "int main(void) { return model_run(arena) || calls != CALLS; }\n";

static void hooks_surround_each_call(void **state) {
    Pool *pool = *state;
    FirmwareOptions options = {"cortex-m4"};
    const Plan *plan =
        tight_plan(pool, residual_network(pool, 1, 8, 4), options.cpu, (PlanOptions){0});
    firmware_add_folder(pool, &options, write_folder(pool, plan, "model"));
    VEC_PUSH(pool, &options.flags, "-DMODEL_HOOKS");
    VEC_PUSH(pool, &options.flags,
             pool_format(pool, "-DCALLS=%d", plan->methods.items->steps.count));
    Firmware firmware = build_application(pool, options, hooked_main);
    assert_string_equal(qemu_run(pool, &firmware, NULL), "");
}

static void the_header_is_c99_and_cpp(void **state) {
    Pool *pool = *state;
    const char *folder = write_folder(pool, plan_text(pool, single_add, "cortex-m4"), "model");
    static const char *const ways[][3] = {{"c", "-std=c99", "model.c"},
                                          {"c++", "-std=c++11", "model.h"}};
    for (int i = 0; i < COUNT_OF(ways); i++) {
        Command command = {.package = "gcc-arm-none-eabi"};
        command_add(pool, &command, "arm-none-eabi-gcc", "-fsyntax-only", "-pedantic", "-Wall",
                    "-Wextra", "-Wconversion", "-Werror", "-x", ways[i][0], ways[i][1],
                    path_join(pool, folder, ways[i][2]));
        command_output(pool, &command);
    }
}

static void an_integer_model_needs_no_c_library_and_its_stated_flash(void **state) {
    Pool *pool = *state;
    static const char *const cores[] = {"cortex-m55", "cortex-m4", "cortex-m0plus"};
    for (int i = 0; i < COUNT_OF(cores); i++) {
        const Plan *plan =
            tight_plan(pool, random_network(pool, &(Random){3 + i}, 6), cores[i], (PlanOptions){0});
        const char *folder = write_folder(pool, plan, "model");
        assert_in_range(
            linked_bytes(pool, folder, cores[i],
                         "-Wl,-e,model_run,-u,model_step,-u,model_input,-u,model_output"),
            plan->flash_bytes / 4, plan->flash_bytes);
    }
}

static void a_single_add_takes_under_a_kilobyte(void **state) {
    Pool *pool = *state;
    static const char *const cores[] = {"cortex-m55", "cortex-m4", "cortex-m0plus"};
    for (int i = 0; i < COUNT_OF(cores); i++) {
        const Plan *plan = plan_text(pool, single_add, cores[i]);
        const char *folder = write_folder(pool, plan, "model");
        assert_in_range(
            linked_bytes(pool, folder, cores[i], "-Wl,-e,model_run,-u,model_input,-u,model_output"),
            1, 1023);
    }
}

static void the_loader_takes_under_four_kilobytes(void **state) {
    Pool *pool = *state;
    const char *folder = folder_temporary(pool);
    output_files_write(pool, emit_loader(pool, NULL, 0), folder);
    assert_in_range(
        linked_bytes(pool, folder, "cortex-m4", "-Wl,-e,wick_module_load,--no-gc-sections"), 1,
        4096);
}

static void the_most_read_weights_go_to_their_section(void **state) {
    Pool *pool = *state;
    PlanOptions options = {0};
    VEC_PUSH(pool, &options.memories, (Memory){"fast_weights", 600, true});
    const Plan *plan = tight_plan(pool, residual_network(pool, 2, 12, 4), "cortex-m4", options);
    size_t placed = 0;
    for (int i = 0; i < plan->layers.count; i++)
        if (plan->layers.items[i].section) placed += plan->layers.items[i].variant->constants.size;
    assert_in_range(placed, 1, 600);
    const char *folder = write_folder(pool, plan, "model");
    linked_bytes(pool, folder, "cortex-m4", "-Wl,-e,model_run");
    Command command = {.package = "binutils-arm-none-eabi"};
    command_add(pool, &command, "arm-none-eabi-size", "-A", path_join(pool, folder, "alone.elf"));
    const char *sections = command_output(pool, &command);
    assert_contains(sections, ".fast_weights");
    assert_in_range(strtoul(strstr(sections, ".fast_weights") + strlen(".fast_weights"), NULL, 10),
                    placed, 600);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_compiler_is_exact_and_keeps_the_stack_bound),
        TEST(steps_under_interrupts_give_the_same_result),
        TEST(methods_share_state),
        TEST(the_self_test_passes_or_fails),
        TEST(a_trace_gives_each_fused_layer_whole),
        TEST(two_models_alternate_in_one_arena),
        TEST(hooks_surround_each_call),
        TEST(the_header_is_c99_and_cpp),
        TEST(an_integer_model_needs_no_c_library_and_its_stated_flash),
        TEST(a_single_add_takes_under_a_kilobyte),
        TEST(the_loader_takes_under_four_kilobytes),
        TEST(the_most_read_weights_go_to_their_section),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
