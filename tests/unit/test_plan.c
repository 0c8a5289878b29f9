// Plans of random networks run on the host, through the loader and the portable kernels.
#include <stdlib.h>
#include <string.h>

#include "plan/sequence.h"
#include "support/modules.h"
#include "support/text.h"

enum { NETWORKS = 150, BUDGETS = 3 };

static size_t ram_of(const Plan *plan) {
    return plan->arena_bytes + plan->stack_bytes;
}

static Lowered *lower_text(Pool *pool, const char *text) {
    return lower_for_host(pool, parse_text(pool, text));
}

static void check_plan(Pool *pool, const Plan *plan, const Sample *sample, const char *what) {
    Bytes file = device_part_of(pool, plan);
    wick_module module;
    if (wick_module_load(&module, file.data, file.size, host_kernels))
        fail_msg("the loader refuses %s", what);
    run_module(pool, &module, sample, what);
}

static void check_exactness(Pool *pool, const Plan *plan) {
    Sample sample = first_sample(pool, &(Random){1}, plan->lowered->program->methods.items[0]);
    check_plan(pool, plan, &sample, "the plan");
}

static void every_plan_is_exact_and_within_its_budget(void **state) {
    int fused = 0;
    for (int seed = 0; seed < NETWORKS; seed++) {
        Pool *pool = pool_new(((Pool *)*state)->cx);
        Random random = {seed};
        const Program *program = random_network(pool, &random, random_int(&random, 1, 7));
        const Lowered *lowered = lower_for_host(pool, program);
        Sample sample = first_sample(pool, &random, program->methods.items[0]);
        for (int i = 0; i < BUDGETS; i++) {
            PlanOptions options = random_budget(pool, &random, lowered);
            const Plan *plan = plan_program(pool, lowered, &options);
            assert_true(!options.ram || ram_of(plan) <= options.ram);
            for (int m = 0; m < options.memories.count; m++)
                assert_true(plan->further.items[m].bytes <= options.memories.items[m].bytes);
            check_plan(pool, plan, &sample, pool_format(pool, "network %d, budget %d", seed, i));
            fused += plan->layers.count > lowered->methods.items->layers.count; // it has the mover
        }
        pool_free(pool);
    }
    assert_true(fused > NETWORKS); // the budgets are tight enough to need line buffers
}

static void the_least_ram_is_exact(void **state) {
    Pool *pool = *state;
    for (int seed = 0; seed < 30; seed++) {
        const Lowered *lowered =
            lower_for(pool, random_network(pool, &(Random){seed}, 4), "cortex-m55");
        size_t least = least_ram(pool, lowered, (PlanOptions){0});
        assert_true(ram_of(plan_program(pool, lowered, &(PlanOptions){least})) <= least);
        assert_fails(pool->cx, "which is set by",
                     plan_program(pool, lowered, &(PlanOptions){least - 1}));
    }
}

static void the_error_names_the_layers(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_for_host(pool, residual_network(pool, 1, 16, 8));
    assert_fails(pool->cx, "block.0", plan_program(pool, lowered, &(PlanOptions){1000}));
}

static void the_default_halves_the_layer_by_layer_peak(void **state) {
    Pool *pool = *state;
    enum { SIZE = 32, CHANNELS = 8, PEAK = SIZE * SIZE * CHANNELS * (1 + 4 + 4) };
    const Program *program = residual_network(pool, 2, SIZE, CHANNELS);
    static const char *const cores[] = {"cortex-m55", "cortex-m4", "cortex-m0"};
    for (int i = 0; i < COUNT_OF(cores); i++) {
        const Plan *plan = plan_program(pool, lower_for(pool, program, cores[i]), NULL);
        assert_in_range(ram_of(plan), PEAK / 4, PEAK / 2 + 1600);
    }
}

static void a_sequence_along_the_width_is_streamed(void **state) {
    Pool *pool = *state;
    enum { INPUT_BYTES = 512 * 8 };
    static const char text[] = "input \"x\" %x : i8[1,1,512,8] scale=1\n"
                               "%a = max_pool %x window=1,3 padding=0,1,0,1\n"
                               "%b = max_pool %a window=1,4 stride=1,2 padding=0,2,0,0\n"
                               "output \"y\" %b\n";
    const Lowered *lowered = lower_text(pool, text);
    size_t least = least_ram(pool, lowered, (PlanOptions){0});
    const Plan *plan = plan_program(pool, lowered, &(PlanOptions){.ram = least});
    assert_in_range(plan->arena_bytes, INPUT_BYTES, INPUT_BYTES * 9 / 8);
    check_exactness(pool, plan);
}

static void more_ram_means_less_weight_traffic(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_for_host(pool, residual_network(pool, 2, 16, 4));
    size_t least = least_ram(pool, lowered, (PlanOptions){0});
    const Plan *tight = plan_program(pool, lowered, &(PlanOptions){least});
    const Plan *roomy = plan_program(pool, lowered, &(PlanOptions){1 << 20, .step_cycles = 1e12});
    assert_int_equal(roomy->methods.items->steps.count, lowered->methods.items->layers.count);
    assert_true(tight->methods.items->weight_traffic > 4 * roomy->methods.items->weight_traffic);
}

static void a_steady_state_is_rolled_up(void **state) {
    Pool *pool = *state;
    size_t schedule_bytes[2];
    for (int i = 0; i < 2; i++) {
        const Lowered *lowered = lower_for_host(pool, residual_network(pool, 1, 24 << 2 * i, 4));
        PlanOptions options = {least_ram(pool, lowered, (PlanOptions){0})};
        schedule_bytes[i] = plan_program(pool, lowered, &options)->methods.items->schedule.size;
    }
    assert_true(schedule_bytes[1] < 2 * schedule_bytes[0]);
}

static void an_add_overwrites_its_input(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_text(pool, "input \"a\" %a : i8[40,40] scale=0.1\n"
                                              "input \"b\" %b : i8[40,40] scale=0.2\n"
                                              "%y = add %a %b\noutput \"y\" %y");
    const Plan *plan = plan_program(pool, lowered, NULL);
    assert_int_equal(plan->arena_bytes, 2 * 40 * 40);
    check_exactness(pool, plan);
}

// Each branch is wide in the middle and has one row, so only the order can help.
static void branches_run_one_after_another(void **state) {
    Pool *pool = *state;
    Writer text = {pool};
    write_text(&text,
               "input \"x\" %%x : i8[1,16] scale=0.1\n"
               "%%up = constant 1,-2,3 : i8[1600,16] scale=0.01\n%%b = constant : i32[1600]\n"
               "%%down = constant 2,-1 : i8[16,1600] scale=0.001\n%%c = constant : i32[16]\n");
    for (int i = 0; i < 3; i++) write_text(&text, "%%wide%d = linear %%x %%up %%b\n", i);
    for (int i = 0; i < 3; i++) write_text(&text, "%%thin%d = linear %%wide%d %%down %%c\n", i, i);
    write_text(&text, "%%s = add %%thin0 %%thin1\n%%y = add %%s %%thin2\noutput \"y\" %%y");
    const Plan *plan =
        plan_program(pool, lower_text(pool, written_text(&text)), &(PlanOptions){1 << 20});
    assert_in_range(plan->arena_bytes, 1600, 2 * 1600);
    check_exactness(pool, plan);
}

static void a_shortcut_may_run_first(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_text(pool, "input \"x\" %x : i8[4,8] scale=0.1\n"
                                              "%a = clamp %x min=0\n%b = clamp %a max=1\n"
                                              "%short = clamp %x max=0\n"
                                              "%y = add %b %short\noutput \"y\" %y");
    const LoweredMethod *method = lowered->methods.items;
    const Task **tasks = NEW_ARRAY(pool, const Task *, method->layers.count);
    for (int i = 0; i < method->layers.count; i++)
        tasks[i] = pool_copy(pool, &(Task){method->layers.items[i], i}, sizeof(Task));
    Sequences orders = orders_worth_trying(pool, sequence_new(pool, method, tasks));
    const int expected[] = {2, 0, 1, 3};
    for (int i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(orders.items[orders.count - 1]->tasks[i]->number, expected[i]);
}

static void whole_buffers_never_move(void **state) {
    for (int seed = 0; seed < 40; seed++) {
        Pool *pool = pool_new(((Pool *)*state)->cx);
        Random random = {seed};
        Lowered *lowered = lower_for_host(pool, random_network(pool, &random, 4));
        const LoweredMethod *method = lowered->methods.items;
        for (int id = 0; id < method->buffers.count; id++)
            method->buffers.items[id]->whole = !random_int(&random, 0, 3);
        PlanOptions options = random_budget(pool, &random, lowered);
        const Plan *plan = plan_program(pool, lowered, &options);
        int *placements = NEW_ARRAY(pool, int, method->buffers.count);
        for (int i = 0; i < plan->methods.items->placements.count; i++) {
            const Placement *placement = &plan->methods.items->placements.items[i];
            if (!placement->buffer || !placement->buffer->whole) continue;
            assert_int_equal(++placements[placement->buffer->id], 1);
            assert_int_equal(placement->bytes, placement->buffer->bytes);
        }
        check_exactness(pool, plan);
        pool_free(pool);
    }
}

static void a_method_may_have_no_layers(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_text(pool, "input \"x\" %x : i8[4,8] scale=0.1\n"
                                              "input \"unused\" %u : i8[3] scale=0.1\n"
                                              "%y = reshape %x shape=32\noutput \"y\" %y");
    const Plan *plan = plan_program(pool, lowered, NULL);
    assert_int_equal(plan->methods.items->steps.count, 0);
    check_exactness(pool, plan);
}

static void further_memories_take_the_hottest_bytes(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_for_host(pool, residual_network(pool, 2, 16, 4));
    PlanOptions options = {0};
    size_t alone = least_ram(pool, lowered, options);
    VEC_PUSH(pool, &options.memories, (Memory){"tcm", 2048});
    options.ram = least_ram(pool, lowered, options);
    assert_true(options.ram + 1000 < alone);
    VEC_PUSH(pool, &options.memories, (Memory){"sram", 4096});
    const Plan *plan = plan_program(pool, lowered, &options);
    assert_int_equal(plan->further.count, 1);
    assert_in_range(plan->further.items[0].bytes, 1024, 2048);
    check_exactness(pool, plan);

    options.memories.items[1].bytes = 512;
    assert_fails(pool->cx, "main memory of 512 bytes", plan_program(pool, lowered, &options));
    options.memories.items[1].name = "tcm";
    assert_fails(pool->cx, "described twice", plan_program(pool, lowered, &options));
    options.memories.items[1].name = "a*b";
    assert_fails(pool->cx, "cannot name a memory", plan_program(pool, lowered, &options));
}

static void a_flash_budget_takes_smaller_kernels(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_for(pool, residual_network(pool, 2, 16, 8), "cortex-m55");
    const Plan *fastest = plan_program(pool, lowered, NULL);
    assert_fails(pool->cx, "the largest layers are block.",
                 plan_program(pool, lowered, &(PlanOptions){.flash = 1}));
    size_t least = strtoul(strstr(pool->cx->error, "--flash ") + strlen("--flash "), NULL, 10);
    assert_true(least < fastest->flash_bytes);
    const Plan *smallest = plan_program(pool, lowered, &(PlanOptions){.flash = least});
    assert_int_equal(smallest->flash_bytes, least);
    assert_true(smallest->methods.items->cycles > fastest->methods.items->cycles);
}

static void steps_keep_to_their_bound(void **state) {
    Pool *pool = *state;
    const Lowered *lowered = lower_for_host(pool, residual_network(pool, 1, 32, 4));
    const Plan *whole = plan_program(pool, lowered, &(PlanOptions){1 << 20, .step_cycles = 1e12});
    double bound = whole->methods.items->longest_step_cycles / 5;
    const Plan *plan = plan_program(pool, lowered, &(PlanOptions){1 << 20, .step_cycles = bound});
    assert_true(plan->methods.items->longest_step_cycles <= bound);
    check_exactness(pool, plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_plan_is_exact_and_within_its_budget),
        TEST(the_least_ram_is_exact),
        TEST(the_error_names_the_layers),
        TEST(the_default_halves_the_layer_by_layer_peak),
        TEST(a_sequence_along_the_width_is_streamed),
        TEST(more_ram_means_less_weight_traffic),
        TEST(a_steady_state_is_rolled_up),
        TEST(an_add_overwrites_its_input),
        TEST(branches_run_one_after_another),
        TEST(a_shortcut_may_run_first),
        TEST(whole_buffers_never_move),
        TEST(a_method_may_have_no_layers),
        TEST(further_memories_take_the_hottest_bytes),
        TEST(a_flash_budget_takes_smaller_kernels),
        TEST(steps_keep_to_their_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
