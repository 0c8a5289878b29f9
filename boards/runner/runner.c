#include "runner.h"

#include <string.h>

#include "board.h"

enum { GUARD_BYTES = 64, GUARD = 0xa5, TICK_CLOCKS = 400 };

#ifdef RUNNER_SELF_TEST
enum { SELF_TEST = 1 };
extern const uint8_t runner_script[], runner_script_end[];

static size_t read_script(void *data, size_t bytes) {
    static const uint8_t *next = runner_script;
    if (bytes > (size_t)(runner_script_end - next)) return 0;
    memcpy(data, next, bytes);
    next += bytes;
    return bytes;
}
#else
enum { SELF_TEST = 0 };

static size_t read_script(void *data, size_t bytes) {
    static int script = -1;
    if (script < 0) script = board_open("script.bin");
    return board_read(script, data, bytes);
}
#endif

static void save_output(const void *data, size_t bytes) {
    static int outputs = -1;
    if (outputs < 0) outputs = board_create("outputs.bin");
    board_write(outputs, data, bytes);
}

static void check_output(const uint8_t *data, size_t bytes) {
    for (uint8_t expected; bytes--;)
        if (!read_script(&expected, 1) || expected != *data++) board_fail("FAIL");
}

static uint32_t read_count(void) {
    uint32_t count;
    if (!read_script(&count, sizeof count)) board_fail("the script is cut short");
    return count;
}

static void trace_step(void *const *memories) {
    static int trace = -1;
    if (trace < 0) trace = board_create("trace.bin");
    ScriptSpan span = {0, 0, 0};
    read_script(&span, sizeof span);
    board_write(trace, (const char *)memories[span.memory % RUNNER_MEMORIES] + span.offset,
                span.bytes);
}

static volatile uint32_t ticks;

// Spoils the registers that an interrupt handler may, as a real one would.
void board_on_tick(void) {
    ticks++;
#ifdef __ARM_FEATURE_MVE
    __asm volatile("vmov.i32 q0, #1\nvmov.i32 q1, #1\nvmov.i32 q2, #1\nvmov.i32 q3, #1\n"
                   "vcmp.i32 ne, q0, q1" ::
                       : "q0", "q1", "q2", "q3");
#endif
}

static void lay_out(const ScriptHeader *header, void **memories) {
    uint8_t *next = board_spare;
    for (int i = 0; i < RUNNER_MEMORIES; i++) {
        size_t room = GUARD_BYTES +
                      (header->memory_bytes[i] + 2 * GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
        if (room > (size_t)(board_spare + board_spare_bytes - next))
            board_fail(
                "the model needs more RAM than this emulated board has; the cortex-m55 board "
                "has the most");
        memset(next, GUARD, room);
        memories[i] = next + GUARD_BYTES;
        next += room;
    }
}

static void fill_with_noise(const ScriptHeader *header, void *const *memories) {
    static uint32_t noise = 1;
    for (int i = 0; i < RUNNER_MEMORIES; i++)
        for (size_t at = 0; i != RUNNER_STATE && at < header->memory_bytes[i] / sizeof noise; at++)
            ((uint32_t *)memories[i])[at] = noise = noise * 1664525 + 1013904223;
}

static void check_guards(const ScriptHeader *header, void *const *memories) {
    for (int i = 0; i < RUNNER_MEMORIES; i++) {
        const uint8_t *start = memories[i], *end = start + header->memory_bytes[i];
        for (int at = 0; at < GUARD_BYTES; at++)
            if (start[-1 - at] != GUARD || end[at] != GUARD)
                board_fail("the model wrote outside its memory");
    }
}

static int run_in_steps(const ScriptInvocation *invocation, void *const *memories) {
    int status = 0;
    if (invocation->mode == RUN_INTERRUPTED) board_tick_every(TICK_CLOCKS);
    for (bool start = true, done = false; !done && !status; start = false) {
        meter_start();
        status = runner_step((int)invocation->method, memories, start, &done);
        meter_stop();
        if (invocation->mode == RUN_TRACED) trace_step(memories);
    }
    board_tick_every(0);
    return status;
}

static size_t invoke(const ScriptInvocation *invocation, void *const *memories) {
    int method = (int)invocation->method;
    size_t stack_bytes = 0;
    for (uint32_t i = 0; i < invocation->inputs; i++)
        read_script(runner_input(method, (int)i, memories[RUNNER_ARENA]), read_count());
    int status = invocation->mode == RUN_WHOLE ? runner_run(method, memories, &stack_bytes)
                                               : run_in_steps(invocation, memories);
    if (status) {
        board_print(status < 0 ? "the model returned -" : "the model returned ");
        board_print_number(status < 0 ? -(uint32_t)status : (uint32_t)status);
        board_fail(SELF_TEST ? "\nFAIL" : "");
    }
    for (uint32_t i = 0; i < invocation->outputs; i++) {
        const void *output = runner_output(method, (int)i, memories[RUNNER_ARENA]);
        if (SELF_TEST)
            check_output(output, read_count());
        else
            save_output(output, read_count());
    }
    return stack_bytes;
}

int main(void) {
    ScriptHeader header = {{0}, 0};
    ScriptInvocation invocation;
    void *memories[RUNNER_MEMORIES];
    uint32_t deepest = 0;
    read_script(&header, sizeof header);
    lay_out(&header, memories);
    runner_open(&header, memories);
    while (read_script(&invocation, sizeof invocation)) {
        if (!SELF_TEST) board_ask_host("");
        fill_with_noise(&header, memories);
        size_t stack_bytes = invoke(&invocation, memories);
        if (stack_bytes > deepest) deepest = stack_bytes;
        check_guards(&header, memories);
    }
    const uint32_t totals[] = {deepest, ticks};
    if (SELF_TEST)
        board_print("PASS\n");
    else
        save_output(totals, sizeof totals);
    return 0;
}
