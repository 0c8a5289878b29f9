#include "support/modules.h"

#include <stdlib.h>
#include <string.h>

#include "emit/wick_file.h"

// clang-format off
#define HOST_KERNELS(X) \
    X(portable_conv) X(portable_pool) X(portable_resize) X(portable_pointwise) X(portable_copy) \
    X(portable_gather) X(portable_move) X(portable_reduce) X(portable_matmul) X(portable_softmax) \
    X(portable_norm) X(portable_recurrent)
// clang-format on
#define DECLARE(name)                                                                              \
    wick_kernel wick_##name;                                                                       \
    wick_describe wick_##name##_describe;
#define LIST(name) {#name, wick_##name, wick_##name##_describe},

HOST_KERNELS(DECLARE)
const wick_linked_kernel host_kernels[] = {HOST_KERNELS(LIST){0}};

Bytes device_part_of(Pool *pool, const Plan *plan) {
    Bytes file = emit_wick_file(pool, plan, plan->lowered->program, "model");
    return (Bytes){file.data, ((const wick_file_header *)file.data)->bytes};
}

static wick_memory exact_memory(Pool *pool, size_t bytes, size_t align) {
    wick_memory memory = {NULL, bytes};
    assert_int_equal(posix_memalign(&memory.start, align, bytes), 0);
    pool_defer(pool, free, memory.start);
    random_fill(&(Random){bytes}, memory.start, bytes);
    return memory;
}

bool is_runnable(const wick_module *module, size_t most_memory) {
    enum { MOST_CALLS = 1 << 16 };
    for (int i = 0; i < WICK_MEMORIES; i++)
        if (module->file->memory_bytes[i] > most_memory) return false;
    const wick_file_method *first = wick_file_at(module->file, module->file->methods.offset);
    return module->file->methods.count && first->calls <= MOST_CALLS;
}

void run_module(Pool *pool, const wick_module *module, const Sample *sample, const char *what) {
    wick_memory memories[WICK_MEMORIES];
    for (int i = 0; i < WICK_MEMORIES; i++)
        memories[i] = exact_memory(pool, module->file->memory_bytes[i], module->file->memory_align);
    assert_int_equal(wick_module_reset(module, memories[WICK_STATE]), WICK_OK);
    char *arena = memories[WICK_ARENA].start;
    const wick_port *port;
    for (int i = 0; sample && (port = wick_module_input(module, 0, i)); i++)
        memcpy(arena + port->offset, sample->inputs[i], port->bytes);
    wick_task task;
    assert_int_equal(wick_task_start(&task, module, 0, memories, WICK_MEMORIES), WICK_OK);
    assert_int_equal(wick_task_finish(&task), WICK_OK);
    for (int i = 0; sample && (port = wick_module_output(module, 0, i)); i++)
        if (memcmp(arena + port->offset, sample->outputs[i], port->bytes) != 0)
            fail_msg("output %d differs from the reference: %s", i, what);
}

// Most words are small numbers, so small changes reach furthest into the checks.
uint32_t changed_word(Random *random, uint32_t word) {
    static const uint32_t extremes[] = {0,          1,          255,        0xffff,    0x10000,
                                        0x3fffffff, 0x7fffffff, 0x80000000, UINT32_MAX};
    switch (random_int(random, 0, 5)) {
    case 0: return word ^ 1U << random_int(random, 0, 31);
    case 1: return word + (uint32_t)random_int(random, -4, 4);
    case 2: return word + ((uint32_t)random_int(random, -3, 3) << 4 * random_int(random, 1, 6));
    case 3: return extremes[random_int(random, 0, COUNT_OF(extremes) - 1)];
    case 4: return (uint32_t)random_int(random, 0, 64);
    default: return random_bits(random);
    }
}

void corrupt(Random *random, Bytes file, void *copy) {
    uint32_t *words = memcpy(copy, file.data, file.size);
    for (int left = random_int(random, 1, 3); left > 0; left--) {
        uint32_t *word = &words[random_int(random, 0, (int)(file.size / sizeof *words) - 1)];
        *word = changed_word(random, *word);
    }
    wick_file_header *header = copy;
    if (header->bytes >= sizeof *header && header->bytes <= file.size)
        header->checksum = wick_file_checksum(header);
}
