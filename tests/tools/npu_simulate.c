// npu_simulate PAYLOAD              lists the commands
// npu_simulate PAYLOAD REGION...    runs them on these files, of which the first is read-only
#include <stdio.h>

#include "base/files.h"
#include "device/npu/simulator.h"
#include "support/tool.h"

static void simulate(Pool *pool, char **arguments, int count) {
    char **region_paths = arguments + 1;
    int region_count = count - 1;
    if (!count || region_count > NPU_MAX_REGIONS)
        fail_usage(pool->cx, "usage: npu_simulate PAYLOAD [REGION]...");
    Bytes payload = file_read(pool, arguments[0]);
    if (region_count == 0) {
        Writer listing = {pool};
        npu_list(&listing, payload);
        printf("%s\n%s", npu_payload_target(pool, payload), written_text(&listing));
        return;
    }
    NpuMemory regions[NPU_MAX_REGIONS];
    for (int i = 0; i < region_count; i++) {
        Bytes file = file_read(pool, region_paths[i]);
        regions[i] = (NpuMemory){pool_copy(pool, file.data, file.size), file.size, i == 0};
    }
    npu_run(pool->cx, payload, regions, region_count);
    for (int i = 1; i < region_count; i++)
        file_write(pool->cx, region_paths[i], (Bytes){regions[i].data, regions[i].size});
}

int main(int argc, char **argv) {
    return tool_main(simulate, argc, argv);
}
