// The .wick file: what the loader and the host's reader accept and refuse.
#include <stdlib.h>
#include <string.h>

#include "emit/wick_file.h"
#include "support/modules.h"
#include "support/operator_cases.h"
#include "support/text.h"
#include "wick_loader_checks.h"
#include "wick_loops.h"
#include "wick_window.h"

enum { CORRUPTIONS = 10000, MOST_MEMORY = 1 << 18 };

static const char two_methods[] = "method \"first\"\n"
                                  "input \"a\" %a : i8[2,3] scale=0.5 zero=-2\n"
                                  "input \"b\" %b : i8[3] scale=0.25\n"
                                  "%y = add %a %b\noutput \"sum\" %y\n"
                                  "method \"second\"\n"
                                  "input \"x\" %x : i8[1,4] scale=0.5\n"
                                  "%y = clamp %x min=0\noutput \"positive\" %y\n";

static Plan *plan_text(Pool *pool, const char *text) {
    return plan_program(pool, lower_for_host(pool, parse_text(pool, text)), NULL);
}

static Bytes small_fused_file(Pool *pool) {
    const Lowered *lowered = lower_for_host(pool, residual_network(pool, 1, 8, 1));
    PlanOptions options = {least_ram(pool, lowered, (PlanOptions){0})};
    return device_part_of(pool, plan_program(pool, lowered, &options));
}

// A sanitizer sees any read past its end.
static void *exact_copy(Pool *pool, Bytes bytes) {
    _Static_assert(_Alignof(max_align_t) >= WICK_FILE_ALIGN, "malloc aligns a file");
    void *copy = malloc(MAX(bytes.size, 1));
    pool_defer(pool, free, copy);
    return memcpy(copy, bytes.data, bytes.size);
}

static int load(Bytes file, const void *copy) {
    wick_module module;
    return wick_module_load(&module, copy, file.size, host_kernels);
}

static void methods_and_ports_are_found_by_name(void **state) {
    Bytes file = device_part_of(*state, plan_text(*state, two_methods));
    wick_module module;
    assert_int_equal(wick_module_load(&module, file.data, file.size, host_kernels), WICK_OK);
    assert_int_equal(wick_module_method(&module, "second"), 1);
    assert_int_equal(wick_module_method(&module, "secon"), -1);
    assert_int_equal(wick_module_input_index(&module, 0, "b"), 1);
    assert_int_equal(wick_module_output_index(&module, 1, "positive"), 0);
    assert_int_equal(wick_module_output_index(&module, 2, "positive"), -1);
    assert_null(wick_module_input(&module, 0, 2));
    const wick_port *a = wick_module_input(&module, 0, 0);
    assert_true(a->type == WICK_INT8 && a->rank == 2 && a->shape[1] == 3 && a->bytes == 6);
    assert_true(a->scale == 0.5F && a->zero_point == -2);
}

static void a_run_needs_its_memory(void **state) {
    Bytes file = device_part_of(*state, plan_text(*state, two_methods));
    wick_module module;
    wick_task task;
    assert_int_equal(wick_module_load(&module, file.data, file.size, host_kernels), WICK_OK);
    size_t bytes = module.file->memory_bytes[WICK_ARENA];
    char *arena = pool_alloc(*state, bytes + 1, 1);
    const wick_memory wrong[] = {{arena, bytes - 1}, {arena + 1, bytes}, {NULL, bytes}};
    for (int i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(wick_task_start(&task, &module, 0, &wrong[i], 1), WICK_ERROR_MEMORY);
    assert_int_equal(wick_task_start(&task, &module, 2, &(wick_memory){arena, bytes}, 1),
                     WICK_ERROR_NO_SUCH_METHOD);
    assert_int_equal(wick_task_start(&task, &module, 1, &(wick_memory){arena, bytes}, 1), WICK_OK);
}

static void each_refusal_has_its_reason(void **state) {
    Bytes file = small_fused_file(*state);
    wick_file_header *copy = exact_copy(*state, file);
    wick_module module;
    assert_int_equal(wick_module_load(&module, copy, file.size, host_kernels + 1),
                     WICK_ERROR_MISSING_KERNEL);
    assert_string_equal(module.missing_kernel, host_kernels->name);
    assert_int_equal(wick_module_method(&module, "forward"), -1);
    copy->memory_bytes[WICK_ARENA] -= 32;
    assert_int_equal(load(file, copy), WICK_ERROR_CHECKSUM);
    copy->checksum = wick_file_checksum(copy);
    assert_int_equal(load(file, copy), WICK_ERROR_MALFORMED);
    copy->needs |= WICK_NEEDS_HELIUM;
    copy->checksum = wick_file_checksum(copy);
    assert_int_equal(load(file, copy), WICK_ERROR_INSTRUCTION_SET);
    copy->version++;
    assert_int_equal(load(file, copy), WICK_ERROR_VERSION);
    copy->magic++;
    assert_int_equal(load(file, copy), WICK_ERROR_NOT_WICK);
    assert_int_equal(wick_crc32("123456789", 9), 0xcbf43926);
}

static void a_checked_run_sees_a_later_change(void **state) {
    Bytes file = small_fused_file(*state);
    wick_file_header *copy = exact_copy(*state, file);
    wick_module module;
    wick_task task;
    wick_memory arena = {pool_alloc(*state, copy->memory_bytes[WICK_ARENA], 1),
                         copy->memory_bytes[WICK_ARENA]};
    assert_int_equal(wick_module_load(&module, copy, file.size, host_kernels), WICK_OK);
    assert_int_equal(wick_task_start(&task, &module, 0, &arena, 1), WICK_OK);
    assert_int_equal(wick_task_check(&task), WICK_OK);
    ((uint32_t *)task.position.next)[1] = 1000; // the rows
    assert_int_equal(wick_task_check(&task), WICK_ERROR_MALFORMED);
}

// Size arithmetic sticks at 2^30, where many rows would look like one.
static void rows_too_far_to_count_are_refused(void **state) {
    Bytes file = device_part_of(*state, plan_text(*state, two_methods));
    wick_file_header *copy = exact_copy(*state, file);
    const wick_file_method *first = wick_file_at(copy, copy->methods.offset);
    uint32_t *call = (uint32_t *)wick_file_at(copy, first->schedule.offset);
    const wick_file_layer *layers = wick_file_at(copy, copy->layers.offset);
    wick_loops *loops = (wick_loops *)wick_file_at(copy, layers[*call >> WICK_FLAG_BITS].params);
    loops->size[0] = UINT32_MAX;
    copy->checksum = wick_file_checksum(copy);
    assert_int_equal(load(file, copy), WICK_OK);
    call[1] = 1000, call[2] = WICK_TOO_LARGE; // how many rows, and the first
    copy->checksum = wick_file_checksum(copy);
    assert_int_equal(load(file, copy), WICK_ERROR_MALFORMED);
}

static void an_endless_schedule_is_refused_unread(void **state) {
    Bytes file = device_part_of(*state, plan_text(*state, two_methods));
    const wick_file_header *header = (const wick_file_header *)file.data;
    wick_file_method method =
        *(const wick_file_method *)wick_file_at(header, header->methods.offset);
    assert_true(wick_check_schedule(header, &method));
    method.calls = UINT32_MAX;
    assert_false(wick_check_schedule(header, &method));
}

static void a_single_tap_has_a_bounded_dilation(void **state) {
    (void)state;
    const wick_image image = {4, 4, 16, 16, 64};
    wick_window window = {image, image, 1, 1, 1, 1, 1, 1000};
    assert_true(wick_window_describe(&window, 1, 1, &(wick_footprint){0}));
    window.dilation_x = 1 << 28;
    assert_false(wick_window_describe(&window, 1, 1, &(wick_footprint){0}));
}

static int failing_kernel(const wick_call *call) {
    (void)call;
    return -7;
}

static void an_error_from_a_kernel_ends_the_run(void **state) {
    Bytes file = small_fused_file(*state);
    VEC(wick_linked_kernel) kernels = {0};
    for (const wick_linked_kernel *it = host_kernels; it->name; it++)
        VEC_PUSH(*state, &kernels, (wick_linked_kernel){it->name, failing_kernel, it->describe});
    VEC_PUSH(*state, &kernels, (wick_linked_kernel){0});
    wick_module module;
    wick_task task;
    assert_int_equal(wick_module_load(&module, file.data, file.size, kernels.items), WICK_OK);
    size_t bytes = module.file->memory_bytes[WICK_ARENA];
    wick_memory arena = {pool_alloc(*state, bytes, 1), bytes};
    assert_int_equal(wick_task_start(&task, &module, 0, &arena, 1), WICK_OK);
    assert_int_equal(wick_task_step(&task), -7);
    assert_true(task.done);
}

static void the_stored_program_comes_back(void **state) {
    Pool *pool = *state;
    Program *program = random_network(pool, &(Random){5}, 5);
    program->source_path = "models/caf\xe9.pt2";
    program->source_hash = "abc";
    Bytes bytes = emit_wick_file(
        pool, plan_program(pool, lower_for(pool, program, "cortex-m55"), NULL), program, "net");
    WickFile file = wick_file_read(pool, bytes);
    Program *back = wick_file_program(pool->cx, &file);
    assert_string_equal(file.target.cpu->name, "cortex-m55");
    assert_string_equal(file.name, "net");
    assert_string_equal(back->source_path, "models/caf?.pt2");
    Bytes again = emit_wick_file(
        pool, plan_program(pool, lower_for(pool, back, "cortex-m55"), NULL), back, "net");
    assert_int_equal(again.size, bytes.size);
    assert_memory_equal(again.data, bytes.data, bytes.size);

    ((wick_file_header *)again.data)->version++; // the graph outlives the lowered program's format
    assert_null(wick_file_read(pool, again).device_part);
}

static void every_truncation_is_refused(void **state) {
    Pool *pool = *state;
    const Plan *plan = plan_text(pool, two_methods);
    Bytes whole = emit_wick_file(pool, plan, plan->lowered->program, "model");
    size_t device_bytes = device_part_of(pool, plan).size;
    for (Bytes cut = {whole.data, 0}; cut.size < whole.size; cut.size++) {
        Pool *scratch = pool_new(pool->cx);
        Bytes copy = {exact_copy(scratch, cut), cut.size};
        assert_int_equal(load(copy, copy.data),
                         cut.size < device_bytes ? WICK_ERROR_TRUNCATED : WICK_OK);
        assert_fails(pool->cx, ".wick file", wick_file_read(scratch, copy));
        pool_free(scratch);
    }
}

static int run_corruptions(Context *cx, Random *random, Bytes file, int count) {
    int accepted = 0;
    for (int i = 0; i < count; i++) {
        Pool *pool = pool_new(cx);
        void *copy = exact_copy(pool, file);
        corrupt(random, file, copy);
        wick_module module;
        if (!wick_module_load(&module, copy, file.size, host_kernels) &&
            is_runnable(&module, MOST_MEMORY)) {
            run_module(pool, &module, NULL, "");
            accepted++;
        }
        pool_free(pool);
    }
    return accepted;
}

static void corruptions_are_refused_or_stay_in_bounds(void **state) {
    Pool *pool = *state;
    Random random = {1};
    int accepted = run_corruptions(pool->cx, &random, small_fused_file(pool), CORRUPTIONS);
    assert_in_range(accepted, CORRUPTIONS / 20, CORRUPTIONS * 9 / 10);
    for (const OperatorCase *kind = operator_cases; kind->name; kind++) {
        for (int i = 0; i < 4; i++) {
            Bytes file = device_part_of(pool, plan_text(pool, kind->make(pool, &random)));
            run_corruptions(pool->cx, &random, file, CORRUPTIONS / 40);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(methods_and_ports_are_found_by_name),
        TEST(a_run_needs_its_memory),
        TEST(each_refusal_has_its_reason),
        TEST(a_checked_run_sees_a_later_change),
        TEST(rows_too_far_to_count_are_refused),
        TEST(an_endless_schedule_is_refused_unread),
        TEST(a_single_tap_has_a_bounded_dilation),
        TEST(an_error_from_a_kernel_ends_the_run),
        TEST(the_stored_program_comes_back),
        TEST(every_truncation_is_refused),
        TEST(corruptions_are_refused_or_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
