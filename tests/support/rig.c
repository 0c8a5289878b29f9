#include "support/rig.h"

#include <stdio.h>
#include <string.h>

#include "backends/cortex_m/lower.h"
#include "device/run.h"
#include "emit/c_runtime.h"
#include "emit/folder.h"
#include "support/application.h"
#include "support/firmware/rig_script.h"
#include "support/text.h"

#define FIRMWARE_SOURCES FIXTURES "/../support/firmware"

// One run of one method.
typedef struct {
    const LoweredMethod *method;
    Sample sample;
    int variant;
    bool in_ranges;
    size_t *buffer_at; // in the image, by buffer id
    size_t reply_bytes;
    VEC(RigCall) calls;
} Trial;

struct Rig {
    Pool *pool;
    Target target;
    Random random;
    Kernels kernels;
    VEC(Trial) trials;
    Writer script;
    int trials_begun;
};

Rig *rig_new(Pool *pool, const char *cpu, const char *isa) {
    Rig *rig = NEW(pool, Rig);
    *rig = (Rig){pool, target_named(pool->cx, cpu, isa, NULL), {1}, .script = {pool}};
    return rig;
}

static int kernel_number(Rig *rig, const Kernel *kernel) {
    for (int i = 0; i < rig->kernels.count; i++)
        if (rig->kernels.items[i] == kernel) return i;
    VEC_PUSH(rig->pool, &rig->kernels, kernel);
    return rig->kernels.count - 1;
}

static size_t add_to_image(Rig *rig, Writer *image, const void *data, size_t bytes) {
    size_t at = image->size, padded = ROUND_UP(bytes + 1, 16);
    random_fill(&rig->random, write_zeros(image, padded), padded);
    if (data) memcpy(image->data + at, data, bytes);
    return at;
}

static size_t place_in_image(const Trial *trial, Place place) {
    return trial->buffer_at[place.buffer->id] + place.offset;
}

static void stage_operand(Rig *rig, RigCall *call, int slot, size_t row_0,
                          const wick_access *access) {
    wick_rows rows = wick_rows_touched(access, call->first_row, call->row_count);
    size_t skipped = (size_t)rows.first * access->row_stride;
    size_t shift = ((size_t)random_int(&rig->random, 0, 15) * access->align + skipped) % 16;
    size_t bytes = rows.count ? (rows.count - 1) * access->row_stride + access->row_bytes : 0;
    call->operands[slot].in_image = bytes ? row_0 + skipped : 0;
    call->operands[slot].on_stage = call->stage_bytes + shift;
    call->operands[slot].bytes = bytes;
    call->stage_bytes += ROUND_UP(shift + bytes, 16) + RIG_GUARD_BYTES;
}

static void add_call(Rig *rig, Trial *trial, const Layer *layer, const wick_footprint *footprint,
                     RigCall call) {
    call.scratch_bytes = footprint->scratch_bytes;
    call.keeps_scratch = footprint->accumulates && call.first_row;
    call.stage_bytes = ROUND_UP(call.scratch_bytes, 16) + 2 * RIG_GUARD_BYTES;
    stage_operand(rig, &call, 0, place_in_image(trial, layer->output), &footprint->output);
    bool in_place = footprint->in_place && trial->in_ranges && random_bits(&rig->random) & 1;
    for (int i = 0; i < WICK_MAX_INPUTS; i++) {
        const wick_access *access = &footprint->input[i], *output = &footprint->output;
        if (!access->rows) continue;
        stage_operand(rig, &call, i + 1, place_in_image(trial, layer->inputs[i]), access);
        bool has_gaps = value_bytes(node_result(layer->node)) != layer->output.buffer->bytes ||
                        (output->rows > 1 && output->row_bytes != output->row_stride);
        if (in_place && !has_gaps && !memcmp(access, output, sizeof *access)) {
            call.operands[i + 1].on_stage = call.operands[0].on_stage;
            in_place = false;
        }
    }
    VEC_PUSH(rig->pool, &trial->calls, call);
}

static void add_layer(Rig *rig, Trial *trial, const Layer *layer, Writer *image) {
    const Variant *variant = &layer->variants.items[MIN(trial->variant, layer->variants.count - 1)];
    const wick_footprint *footprint = &variant->footprint;
    RigCall call = {kernel_number(rig, variant->kernel)};
    call.params = add_to_image(rig, image, variant->params.data, variant->params.size);
    call.constants = add_to_image(rig, image, variant->constants.data, variant->constants.size);
    int first_call = trial->calls.count, rows = (int)footprint->rows;
    for (; call.first_row < footprint->rows; call.first_row += call.row_count) {
        int count = trial->in_ranges ? random_int(&rig->random, 1, MAX(2, (rows + 1) / 2)) : rows;
        call.row_count = MIN((uint32_t)count, footprint->rows - call.first_row);
        add_call(rig, trial, layer, footprint, call);
    }
    for (int i = first_call; i < trial->calls.count && !footprint->accumulates; i++) {
        RigCall *other = &trial->calls.items[random_int(&rig->random, first_call, i)];
        call = *other;
        *other = trial->calls.items[i];
        trial->calls.items[i] = call;
    }
}

static void add_trial(Rig *rig, Trial trial) {
    const LoweredMethod *method = trial.method;
    const Graph *graph = method->graph;
    Writer image = {rig->pool};
    write_zeros(&image, 16); // no buffer lies at 0, which stands for none
    trial.buffer_at = NEW_ARRAY(rig->pool, size_t, method->buffers.count);
    for (int i = 0; i < method->buffers.count; i++) {
        const Buffer *buffer = method->buffers.items[i];
        trial.buffer_at[i] = add_to_image(rig, &image, buffer->data, buffer->bytes);
    }
    for (int i = 0; i < graph->inputs.count; i++) {
        const Value *value = graph->inputs.items[i].value;
        memcpy(image.data + place_in_image(&trial, method->views[value->id].place),
               trial.sample.inputs[i], value_bytes(value));
    }
    trial.reply_bytes = image.size;
    for (int i = 0; i < method->layers.count; i++)
        add_layer(rig, &trial, method->layers.items[i], &image);

    RigTrial head = {image.size, trial.reply_bytes, trial.calls.count};
    write_bytes(&rig->script, &head, sizeof head);
    write_bytes(&rig->script, image.data, image.size);
    write_bytes(&rig->script, trial.calls.items, trial.calls.count * sizeof(RigCall));
    VEC_PUSH(rig->pool, &rig->trials, trial);
}

static const Kernel *kernel_named(Rig *rig, const char *name) {
    Kernels kernels = kernels_for(rig->pool, rig->target.isa);
    for (int i = 0; i < kernels.count; i++)
        if (!strcmp(kernels.items[i]->name, name)) return kernels.items[i];
    fail(rig->pool->cx, "%s has no kernel %s", rig->target.cpu->name, name);
}

static int rig_add(Rig *rig, const char *kernel, const Program *program) {
    LowerOptions options = {rig->target, kernel ? kernel_named(rig, kernel) : NULL};
    const Lowered *lowered = lower_program(rig->pool, program, &options);
    int total = 0;
    for (int m = 0; m < lowered->methods.count; m++) {
        const LoweredMethod *method = &lowered->methods.items[m];
        int taken = 0, variants = 1;
        for (int i = 0; i < method->layers.count; i++) {
            const Layer *layer = method->layers.items[i];
            taken += !kernel || layer->variants.items[0].kernel == options.favoured;
            if (!kernel) variants = MAX(variants, layer->variants.count);
        }
        if (!taken) continue;
        Sample sample = random_sample(rig->pool, &rig->random, method->graph);
        for (int i = 0; i < 2 * variants; i++)
            add_trial(rig, (Trial){method, sample, i / 2, i % 2});
        total += taken;
    }
    return total;
}

int rig_add_text(Rig *rig, const char *kernel, const char *pattern, ...) {
    Writer text = {rig->pool};
    va_list arguments;
    va_start(arguments, pattern);
    write_text_list(&text, pattern, arguments);
    va_end(arguments);
    return rig_add(rig, kernel, parse_text(rig->pool, written_text(&text)));
}

static Firmware build_rig(Rig *rig, FirmwareOptions options) {
    Pool *pool = rig->pool;
    OutputFiles files = {0};
    Writer source = {pool}, table = {pool};
    add_runtime_source(pool, &files, "wick_kernel.h", NULL);
    write_text(&source, "#include \"wick_kernel.h\"\n");
    for (int i = 0; i < rig->kernels.count; i++) {
        const Kernel *kernel = rig->kernels.items[i];
        if (kernel->source) add_runtime_source(pool, &files, path_file_name(kernel->source), NULL);
        write_text(&source, "wick_kernel %s;\n", kernel_symbol(pool, kernel, NULL));
        write_text(&table, "%s,", kernel_symbol(pool, kernel, NULL));
    }
    write_text(&source,
               "wick_kernel *const rig_kernels[] = {%s};\nuint32_t rig_stacks[%d];\n"
               "const size_t rig_kernel_count = %d;\n",
               written_text(&table), rig->kernels.count, rig->kernels.count);
    const char *folder = folder_temporary(pool);
    output_files_write(pool, files, folder);
    options.cpu = rig->target.cpu->name;
    firmware_add_folder(pool, &options, folder);
    VEC_PUSH(pool, &options.sources, FIRMWARE_SOURCES "/rig_main.c");
    return build_application(pool, options, written_text(&source));
}

static const char *describe_trial(Rig *rig, const Trial *trial) {
    Writer out = {rig->pool};
    write_text(&out, "on %s, with the calls", rig->target.cpu->name);
    for (int i = 0; i < trial->calls.count; i++) {
        const RigCall *call = &trial->calls.items[i];
        write_text(&out, " %s[%u+%u]", rig->kernels.items[call->kernel]->name, call->first_row,
                   call->row_count);
    }
    write_text(&out, ", of\n%s", graph_text(rig->pool, trial->method->graph));
    return written_text(&out);
}

static void check_trial(Rig *rig, const Trial *trial, const uint8_t *reply) {
    RigVerdict verdict;
    memcpy(&verdict, reply, sizeof verdict);
    if (verdict.failed_call) {
        const RigCall *call = &trial->calls.items[verdict.failed_call - 1];
        if (verdict.status) print_error("it returned %d: ", (int)verdict.status);
        fail_msg("call %u may have written byte %u, with scratch at %d+%u and output at %u+%u, %s",
                 verdict.failed_call, verdict.stray_byte, RIG_GUARD_BYTES, call->scratch_bytes,
                 call->operands[0].on_stage, call->operands[0].bytes, describe_trial(rig, trial));
    }
    const Graph *graph = trial->method->graph;
    for (int i = 0; i < graph->outputs.count; i++) {
        const Value *value = graph->outputs.items[i].value;
        if (graph->outputs.items[i].is_state) continue;
        size_t at = sizeof verdict + place_in_image(trial, trial->method->views[value->id].place);
        if (!memcmp(reply + at, trial->sample.outputs[i], value_bytes(value))) continue;
        assert_same_elements(value, pool_copy(rig->pool, reply + at, value_bytes(value)),
                             trial->sample.outputs[i], describe_trial(rig, trial));
    }
}

static void check_stacks(Rig *rig, const uint32_t *used) {
    int too_deep = 0;
    for (int i = 0; i < rig->kernels.count; i++) {
        const Kernel *kernel = rig->kernels.items[i];
        if (used[i] <= (uint32_t)kernel->stack_bytes) continue;
        print_error("%s used %u bytes of stack on %s, but states %d\n", kernel->name, used[i],
                    rig->target.cpu->name, kernel->stack_bytes);
        too_deep++;
    }
    assert_int_equal(too_deep, 0);
}

static void begin_trial(void *user, const char *request) {
    (void)request;
    ((Rig *)user)->trials_begun++;
}

static void run_script(Rig *rig, const Firmware *firmware) {
    Context *cx = rig->pool->cx;
    file_write(cx, path_join(rig->pool, firmware->folder, "script.bin"),
               written_bytes(&rig->script));
    rig->trials_begun = 0;
    Guard guard;
    if (CATCH(cx, &guard))
        fail_msg("%s\n%s", cx->error,
                 describe_trial(rig, &rig->trials.items[MAX(rig->trials_begun - 1, 0)]));
    qemu_run(rig->pool, firmware, &(QemuOptions){20, begin_trial, rig});
    guard_leave(cx);
}

void rig_run(Rig *rig, const FirmwareOptions *build) {
    Pool *pool = rig->pool;
    assert_true(rig->trials.count > 0);
    Firmware firmware = build_rig(rig, build ? *build : (FirmwareOptions){0});
    run_script(rig, &firmware);
    const uint8_t *reply = file_read(pool, path_join(pool, firmware.folder, "reply.bin")).data;
    for (int i = 0; i < rig->trials.count; i++) {
        check_trial(rig, &rig->trials.items[i], reply);
        reply += sizeof(RigVerdict) + rig->trials.items[i].reply_bytes;
    }
    // The stated bound is for optimised builds.
    if (build && build->optimization && !strcmp(build->optimization, "-O0")) return;
    Bytes stacks = file_read(pool, path_join(pool, firmware.folder, "stacks.bin"));
    check_stacks(rig, (const uint32_t *)stacks.data);
}
