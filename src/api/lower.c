// The second half of a compile: from the quantised graph to the files.
#include "backends/cortex_m/lower.h"

#include <string.h>

#include "api/guard.h"
#include "api/npu.h"
#include "emit/metadata.h"
#include "emit/project.h"
#include "emit/report.h"
#include "emit/wick_file.h"
#include "ir/verify.h"

static void add_memories(Pool *pool, Memories *memories, const Options *options, Option option) {
    for (int i = 0; i < options->values[option].count; i++) {
        const char *text = options->values[option].items[i], *equals = strchr(text, '=');
        if (!equals)
            fail_usage(pool->cx, "'%s' is not a memory; write NAME=BYTES, such as tcm=32K", text);
        VEC_PUSH(pool, memories,
                 (Memory){pool_format(pool, "%.*s", (int)(equals - text), text),
                          parse_bytes(pool->cx, equals + 1), option == OPT_WEIGHTS});
    }
}

static PlanOptions plan_options(Pool *pool, const Options *options) {
    PlanOptions settings = {option_bytes(options, OPT_RAM), option_bytes(options, OPT_FLASH)};
    option_numbers(options, OPT_STEP_CYCLES, &settings.step_cycles, 1);
    add_memories(pool, &settings.memories, options, OPT_MEMORY);
    add_memories(pool, &settings.memories, options, OPT_WEIGHTS);
    return settings;
}

static void partition(Program *program, const wick_partitioner *partitioner) {
    for (int i = 0; i < program->methods.count; i++)
        if (!partitioner->partition(partitioner->user, program->methods.items[i]))
            fail(program->pool->cx, "the partitioner failed on '%s': %s",
                 program->methods.items[i]->name, program->pool->cx->error);
    verify_program(program);
}

Build *lower_to_build(const PassManager *manager, const Program *program, const Options *options,
                      const wick_partitioner *partitioner) {
    Context *cx = program->pool->cx;
    if (!program->quantised)
        fail_usage(cx, "the program is not transformed; call wick_transform() first");
    Pool *pool = pool_new(cx), *scratch = pool_new(cx);
    const char *name = option_text(options, OPT_NAME, "model");
    check_model_name(cx, name);
    PlanOptions budget = plan_options(scratch, options);

    Program *working = program_clone(program);
    NpuOutcome npu = {0};
    check_npu_target(working, options, manager->target.npu);
    if (manager->target.npu && !partitioner)
        npu = lower_for_npu(pool, manager, working, options);
    else
        pass_manager_run(manager, STAGE_LOWER, working);
    if (partitioner) partition(working, partitioner);
    LowerOptions lowering = {manager->target,
                             .npu_in_halves = options->values[OPT_NPU_ASYNC].count};
    Lowered *lowered = lower_program(scratch, working, &lowering);
    const Plan *plan = plan_program(scratch, lowered, &budget);

    Build *build = NEW(pool, Build);
    *build = (Build){pool, emit_c(pool, plan, name),
                     emit_metadata(pool, plan, program, name, &manager->layout)};
    json_object_set(build->metadata, "images", recorded_image_options(pool, program));
    if (npu.summary) json_object_set(build->metadata, "delegation", npu.summary);
    for (int i = 0; i < npu.files.count; i++) VEC_PUSH(pool, &build->files, npu.files.items[i]);
    add_project_files(pool, &build->files, plan, build->metadata);
    VEC_PUSH(pool, &build->files,
             (OutputFile){"report.html", emit_report(pool, plan, build->metadata, program->noise)});
    VEC_PUSH(pool, &build->files,
             (OutputFile){"model.wick", emit_wick_file(pool, plan, program, name)});
    add_metadata_file(pool, &build->files, build->metadata);
    program_free(working);
    pool_free(scratch);
    return build;
}

wick_build *wick_lower(const PassManager *manager, const wick_program *program,
                       const wick_options *options) {
    GUARD(program->pool->cx, NULL);
    check_arguments(manager, program, options);
    Pool *scratch = pool_new(program->pool->cx);
    Build *build = lower_to_build(manager, program, options ? options : options_new(scratch), NULL);
    pool_free(scratch);
    guard_leave(program->pool->cx);
    return build;
}

wick_build *wick_transform_and_lower(const PassManager *manager, const wick_program *program,
                                     const wick_options *options,
                                     const wick_partitioner *partitioner) {
    GUARD(program->pool->cx, NULL);
    check_arguments(manager, program, options);
    Program *transformed = program_clone(program);
    const Options *settings = options ? options : options_new(transformed->pool);
    transform_program(manager, transformed, settings);
    Build *build = lower_to_build(manager, transformed, settings, partitioner);
    program_free(transformed);
    guard_leave(program->pool->cx);
    return build;
}

const char *wick_build_file(const wick_build *build, int index, const void **data, size_t *size) {
    if (index < 0 || index >= build->files.count) return NULL;
    *data = build->files.items[index].contents.data;
    *size = build->files.items[index].contents.size;
    return build->files.items[index].name;
}

bool wick_build_save(const wick_build *build, const char *folder) {
    GUARD(build->pool->cx, false);
    output_folder_write(build->pool->cx, folder, build->files);
    guard_leave(build->pool->cx);
    return true;
}

void wick_build_free(wick_build *build) {
    if (build) pool_free(build->pool);
}
