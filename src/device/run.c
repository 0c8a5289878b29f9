#include <string.h>

#include "../boards/runner/runner.h"
#include "device/fvp.h"
#include "device/npu_bridge.h"
#include "device/runner.h"
#include "quant/workers.h"
#include "wick_loader_checks.h"

enum { FEWEST_IN_A_PART = 2 }; // of invocations, to be worth an emulator's start

_Static_assert((int)RUNNER_MEMORIES == WICK_MEMORIES && (int)RUNNER_STATE == WICK_STATE &&
                   (int)RUNNER_CONSTANTS == WICK_CONSTANTS && (int)RUNNER_ARENA == WICK_ARENA,
               "the runner numbers its memories as schedules do");

static WickFile read_model(Pool *pool, const char *path, Program **program) {
    if (path_is_folder(path)) path = path_join(pool, path, "model.wick");
    Bytes contents = file_read(pool, path);
    subject_push(pool->cx, path);
    WickFile file = wick_file_read(pool, contents);
    *program = wick_file_program(pool->cx, &file);
    pool_adopt(pool, (*program)->pool);
    if (!file.device_part)
        fail(pool->cx,
             "its lowered program is from another release; bring it up to date with wick compile");
    if (!wick_check_header(file.device_part) ||
        file.device_part->methods.count != (uint32_t)(*program)->methods.count)
        fail(pool->cx, "its tables are out of bounds; copy or compile it again");
    subject_pop(pool->cx);
    return file;
}

static void write_ports(Writer *out, const Ports *ports, const void *const *data) {
    for (int i = 0; i < user_port_count(ports); i++) {
        write_u32(out, value_bytes(ports->items[i].value));
        if (data) write_bytes(out, data[i], value_bytes(ports->items[i].value));
    }
}

// A run, or the part of one that an emulator of its own takes.
typedef struct {
    DeviceRun run;
    const WickFile *file;
    const Program *program;
    DeviceResult result;
} Part;

static void write_invocation(Writer *out, const Part *part, int index, RunMode mode) {
    const Invocation *invocation = &part->run.invocations[index];
    const Graph *graph = part->program->methods.items[invocation->method];
    ScriptInvocation head = {invocation->method, mode, user_port_count(&graph->inputs),
                             user_port_count(&graph->outputs)};
    write_bytes(out, &head, sizeof head);
    write_ports(out, &graph->inputs, invocation->inputs);
    if (mode == RUN_TRACED) write_trace_spans(out, part->file, invocation->method);
    write_ports(out, &graph->outputs,
                part->run.self_test ? (const void *const *)invocation->outputs : NULL);
}

static Bytes write_script(Pool *pool, const Part *part) {
    const DeviceRun *run = &part->run;
    Writer out = {pool};
    ScriptHeader header = {.checked = run->checked};
    memcpy(header.memory_bytes, part->file->device_part->memory_bytes, sizeof header.memory_bytes);
    header.memory_bytes[WICK_CONSTANTS] = 0;
    write_bytes(&out, &header, sizeof header);
    RunMode mode = run->observe ? RUN_TRACED : run->stepwise ? RUN_INTERRUPTED : RUN_WHOLE;
    for (int i = 0; i < run->count; i++) write_invocation(&out, part, i, mode);
    if (run->profiles) write_invocation(&out, part, 0, RUN_METERED_STEPS);
    return written_bytes(&out);
}

static void read_outputs(Pool *pool, const DeviceRun *run, const Program *program,
                         DeviceResult *result) {
    Bytes reply = file_read(pool, path_join(pool, result->firmware.folder, "outputs.bin"));
    uint32_t totals[2];
    size_t at = 0;
    for (int i = 0; i < run->count; i++) {
        const Ports *ports = &program->methods.items[run->invocations[i].method]->outputs;
        for (int port = 0; port < user_port_count(ports); port++) {
            size_t bytes = value_bytes(ports->items[port].value);
            if (at + bytes + sizeof totals > reply.size)
                fail(pool->cx, "the firmware's reply is cut short");
            if (run->invocations[i].outputs)
                memcpy(run->invocations[i].outputs[port], reply.data + at, bytes);
            at += bytes;
        }
    }
    memcpy(totals, reply.data + reply.size - sizeof totals, sizeof totals);
    result->stack_bytes = totals[0];
    result->interrupts = totals[1];
}

// A step costs a little more than a call in a whole run, and the same little more each time.
static double *cycles_by_layer(Pool *pool, const WickFile *file, int method, const Cycles *cycles) {
    ScheduledCalls calls = scheduled_calls(pool, file, method);
    double *layers = NEW_ARRAY(pool, double, file->device_part->layers.count);
    if (cycles->regions.count != 1 + MAX(calls.count, 1))
        fail(pool->cx, "the generated code and model.wick differ; compile the model again");
    const RegionCycles *steps = cycles->regions.items + 1;
    double extra = -(double)cycles->regions.items[0].cycles;
    for (int i = 0; i < calls.count; i++) extra += (double)steps[i].cycles;
    for (int i = 0; i < calls.count; i++)
        layers[calls.items[i].layer] += (double)steps[i].cycles - extra / calls.count;
    return layers;
}

static void run_part(Pool *pool, Part *part) {
    const WickFile *file = part->file;
    const DeviceRun *run = &part->run;
    DeviceResult *result = &part->result;
    const char *folder = result->firmware.folder;
    NpuBridge bridge = {file->target.npu ? file->target.npu->name : NULL};
    QemuOptions qemu = run->qemu;
    if (!qemu.npu) qemu.npu = &bridge;
    if (!run->self_test)
        file_write(pool->cx, path_join(pool, folder, "script.bin"), write_script(pool, part));
    if (run->profiles) {
        result->cycles = cycles_measure(pool, &result->firmware, &qemu, run->counts_traffic);
        result->layer_cycles =
            cycles_by_layer(pool, file, run->invocations->method, &result->cycles);
    } else if (run->build.corstone) {
        result->printed = fvp_run(pool, &result->firmware, run->build.corstone);
    } else {
        result->printed = qemu_run(pool, &result->firmware, &qemu);
    }
    if (!run->self_test) read_outputs(pool, run, part->program, result);
    if (run->observe)
        replay_trace(pool, run, file, file_read(pool, path_join(pool, folder, "trace.bin")));
}

static void run_part_on_worker(void *parts, Pool *pool, int index) {
    run_part(pool, (Part *)parts + index);
}

static bool may_be_split(const Part *whole) {
    const DeviceRun *run = &whole->run;
    return run->count >= 2 * FEWEST_IN_A_PART && !run->self_test && !run->observe &&
           !run->build.corstone && !run->qemu.npu && !run->qemu.serve &&
           !whole->file->device_part->memory_bytes[WICK_STATE];
}

static void run_in_parts(Pool *pool, Part *whole) {
    Pool *scratch = pool_new(pool->cx);
    Workers *workers = workers_new(scratch, 0);
    int total = whole->run.count, count = MIN(workers->count, total / FEWEST_IN_A_PART);
    Part parts[MAX_WORKERS];
    for (int i = 0, first = 0; i < count; first += parts[i++].run.count) {
        parts[i] = *whole;
        parts[i].run.invocations += first;
        parts[i].run.count = (total - first) / (count - i);
        parts[i].result.firmware.folder = folder_temporary(scratch);
    }
    workers_run(workers, count, run_part_on_worker, parts);
    Writer printed = {pool};
    for (const Part *part = parts; part < parts + count; part++) {
        whole->result.stack_bytes = MAX(whole->result.stack_bytes, part->result.stack_bytes);
        whole->result.interrupts += part->result.interrupts;
        write_text(&printed, "%s", part->result.printed);
    }
    whole->result.printed = written_text(&printed);
    pool_free(scratch);
}

DeviceResult device_run(Pool *pool, const DeviceRun *run) {
    Program *program;
    WickFile file = read_model(pool, run->path, &program);
    Part whole = {*run, &file, program};
    if (run->profiles) whole.run.count = 1;
    Bytes bundled = run->self_test ? write_script(pool, &whole) : (Bytes){0};
    whole.result.firmware =
        run->built ? *run->built : build_runner(pool, run, &file, program, bundled);
    if (may_be_split(&whole))
        run_in_parts(pool, &whole);
    else
        run_part(pool, &whole);
    return whole.result;
}
