// The runner's model, as a .wick file that runs in place from flash.
#include "board.h"
#include "runner.h"
#include "wick_loader.h"

extern const uint8_t runner_file[], runner_file_end[];

static wick_module module;
static wick_task task;
static wick_memory blocks[WICK_MEMORIES];
static bool checked;

static const char *refusal(int status) {
    switch (status) {
    case WICK_ERROR_NOT_WICK: return "it is not a .wick file";
    case WICK_ERROR_VERSION: return "it is of another version; compile it again";
    case WICK_ERROR_TRUNCATED: return "it is cut short";
    case WICK_ERROR_CHECKSUM: return "its checksum is wrong";
    case WICK_ERROR_INSTRUCTION_SET:
        return "it needs instructions that this core lacks; compile it again for this core";
    case WICK_ERROR_MISSING_KERNEL: return "it needs a kernel that this firmware lacks: ";
    default: return "an offset, a shape or an access is out of bounds";
    }
}

void runner_open(const ScriptHeader *header, void *const *memories) {
    checked = header->checked;
    for (int i = 0; i < WICK_MEMORIES; i++)
        blocks[i] = (wick_memory){memories[i], header->memory_bytes[i]};
    int status = wick_module_load(&module, runner_file, (size_t)(runner_file_end - runner_file),
                                  wick_linked_kernels);
    if (!status) status = wick_module_reset(&module, blocks[WICK_STATE]);
    if (!status) return;
    board_print("the loader refuses the file: ");
    board_print(refusal(status));
    board_fail(module.missing_kernel ? module.missing_kernel : "");
}

void *runner_input(int method, int index, void *arena) {
    return (char *)arena + wick_module_input(&module, method, index)->offset;
}

const void *runner_output(int method, int index, void *arena) {
    return (char *)arena + wick_module_output(&module, method, index)->offset;
}

static int take_step(void) {
    int status = checked ? wick_task_check(&task) : WICK_OK;
    return status ? status : wick_task_step(&task);
}

int runner_step(int method, void *const *memories, bool start, bool *done) {
    (void)memories;
    int status = start ? wick_task_start(&task, &module, method, blocks, WICK_MEMORIES) : WICK_OK;
    if (!status) status = take_step();
    *done = task.done;
    return status;
}

static int run_all(int method) {
    int status = wick_task_start(&task, &module, method, blocks, WICK_MEMORIES);
    while (!status && !task.done) status = take_step();
    return status;
}

int runner_run(int method, void *const *memories, size_t *stack_bytes) {
    (void)memories;
    int status;
    RUNNER_MEASURED(status, stack_bytes, run_all(method));
    return status;
}
