// Plans of random networks, and corruptions of them, run on each kind of core's own kernels.
#include <string.h>

#include "backends/cortex_m/lower.h"
#include "device/run.h"
#include "emit/folder.h"
#include "support/modules.h"

enum { NETWORKS = 60, CORRUPTED_NETWORKS = 20, CORRUPTIONS = 60 };

typedef struct {
    const Plan *plan;
    const Sample *sample; // null for a corrupted file
    int seed;
} Case;

typedef struct {
    Pool *pool;
    Writer script;
    VEC(Case) cases;
    Kernels kernels;
    int begun;
} Batch;

static void add_case(Batch *batch, Case added, Bytes file) {
    write_u32(&batch->script, file.size);
    write_u32(&batch->script, added.sample != NULL);
    write_bytes(&batch->script, file.data, file.size);
    const Ports *inputs = &added.plan->lowered->program->methods.items[0]->inputs;
    for (int i = 0; added.sample && i < user_port_count(inputs); i++)
        write_bytes(&batch->script, added.sample->inputs[i], value_bytes(inputs->items[i].value));
    VEC_PUSH(batch->pool, &batch->cases, added);
}

static void add_network(Batch *batch, const char *cpu, int seed) {
    Pool *pool = batch->pool;
    Random random = {seed};
    bool is_corrupted = seed < CORRUPTED_NETWORKS;
    const Program *program =
        random_network(pool, &random, is_corrupted ? 1 : random_int(&random, 2, 7));
    const Lowered *lowered = lower_for(pool, program, cpu);
    PlanOptions options = random_budget(pool, &random, lowered);
    const Plan *plan = plan_program(pool, lowered, &options);
    assert_true(!options.ram || plan->arena_bytes + plan->stack_bytes <= options.ram);
    for (int i = 0; i < plan->kernels.count; i++)
        VEC_PUSH(pool, &batch->kernels, plan->kernels.items[i]);

    Sample sample = first_sample(pool, &random, program->methods.items[0]);
    Bytes file = device_part_of(pool, plan);
    add_case(batch, (Case){plan, pool_copy(pool, &sample, sizeof sample), seed}, file);
    uint8_t *copy = pool_alloc(pool, file.size, 1);
    for (int i = 0; is_corrupted && i < CORRUPTIONS; i++) {
        corrupt(&random, file, copy);
        add_case(batch, (Case){plan, NULL, seed}, (Bytes){copy, file.size});
    }
}

static void count_case(void *user, const char *request) {
    (void)request;
    ((Batch *)user)->begun++;
}

static const uint8_t *run_batch(Batch *batch, const char *cpu) {
    Pool *pool = batch->pool;
    const char *folder = folder_temporary(pool);
    output_files_write(pool, emit_loader(pool, batch->kernels.items, batch->kernels.count), folder);
    FirmwareOptions options = {cpu};
    firmware_add_folder(pool, &options, folder);
    VEC_PUSH(pool, &options.sources, FIXTURES "/../support/firmware/modules_main.c");
    Firmware firmware = firmware_build(pool, &options);
    file_write(pool->cx, path_join(pool, firmware.folder, "script.bin"),
               written_bytes(&batch->script));
    Guard guard;
    if (CATCH(pool->cx, &guard)) {
        const Case *last = &batch->cases.items[MAX(batch->begun - 1, 0)];
        fail_msg("case %d, of network %d%s: %s", batch->begun - 1, last->seed,
                 last->sample ? "" : ", corrupted", pool->cx->error);
    }
    qemu_run(pool, &firmware, &(QemuOptions){20, count_case, batch});
    guard_leave(pool->cx);
    return file_read(pool, path_join(pool, firmware.folder, "reply.bin")).data;
}

static void check_core(Pool *pool, const char *cpu) {
    Batch batch = {pool, {pool}};
    for (int seed = 0; seed < NETWORKS; seed++) add_network(&batch, cpu, seed);
    const uint8_t *reply = run_batch(&batch, cpu);
    int corruptions_run = 0;
    for (const Case *it = batch.cases.items; it < batch.cases.items + batch.cases.count; it++) {
        uint32_t result[2];
        memcpy(result, reply, sizeof result);
        reply += sizeof result;
        corruptions_run += !it->sample && !result[0];
        if (!it->sample) continue;
        assert_int_equal(result[0], 0);
        assert_in_range(result[1], 0, it->plan->stack_bytes);
        const Ports *outputs = &it->plan->lowered->program->methods.items[0]->outputs;
        for (int i = 0; i < user_port_count(outputs); i++) {
            const Value *value = outputs->items[i].value;
            assert_same_elements(value, reply, it->sample->outputs[i],
                                 pool_format(pool, "network %d", it->seed));
            reply += value_bytes(value);
        }
    }
    assert_true(corruptions_run > CORRUPTED_NETWORKS * CORRUPTIONS / 20);
}

static void plans_hold_on_helium(void **state) {
    check_core(*state, "cortex-m55");
}

static void plans_hold_on_dsp(void **state) {
    check_core(*state, "cortex-m4");
}

static void plans_hold_on_baseline(void **state) {
    check_core(*state, "cortex-m0plus");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(plans_hold_on_helium),
        TEST(plans_hold_on_dsp),
        TEST(plans_hold_on_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
