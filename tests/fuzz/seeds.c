#include <string.h>

#include "base/files.h"
#include "emit/wick_file.h"
#include "fuzz/targets.h"
#include "import/pte/pte.h"
#include "support/modules.h"
#include "support/npu_sample.h"
#include "support/operator_cases.h"
#include "support/text.h"

static void seed_files(Pool *pool, const FuzzTarget *target, const char *folder, Seeds *seeds) {
    Names names = folder_list(pool, folder);
    for (int i = 0; i < names.count; i++) {
        const char *path = path_join(pool, folder, names.items[i]);
        if (path_is_folder(path)) {
            seed_files(pool, target, path, seeds);
        } else if (path_has_extension(path, target->extension)) {
            Bytes file = file_read(pool, path);
            VEC_PUSH(pool, seeds, target->from_file ? target->from_file(pool, file) : file);
        }
    }
}

Seeds fuzz_seeds(Pool *pool, const FuzzTarget *target, const char *folder) {
    Seeds seeds = {0};
    if (target->extension) seed_files(pool, target, folder, &seeds);
    if (target->make_seeds) target->make_seeds(pool, &seeds);
    return seeds;
}

void seed_texts(Pool *pool, Seeds *seeds) {
    Random random = {1};
    for (const OperatorCase *kind = operator_cases; kind->name; kind++) {
        for (int i = 0; i < 3; i++) {
            const char *text = kind->make(pool, &random);
            VEC_PUSH(pool, seeds, (Bytes){(const uint8_t *)text, strlen(text)});
        }
    }
}

static Bytes wick_file_of(Pool *pool, const Program *program) {
    const Plan *plan = plan_program(pool, lower_for_host(pool, program), NULL);
    return emit_wick_file(pool, plan, program, "model");
}

void seed_wick_files(Pool *pool, Seeds *seeds) {
    Random random = {2};
    for (const OperatorCase *kind = operator_cases; kind->name; kind++) {
        const Program *program = parse_text(pool, kind->make(pool, &random));
        VEC_PUSH(pool, seeds, wick_file_of(pool, program));
    }
    for (int i = 0; i < 4; i++)
        VEC_PUSH(pool, seeds, wick_file_of(pool, random_network(pool, &random, 2)));
}

void seed_device_parts(Pool *pool, Seeds *seeds) {
    seed_wick_files(pool, seeds);
    for (int i = 0; i < seeds->count; i++)
        seeds->items[i].size = ((const wick_file_header *)seeds->items[i].data)->bytes;
}

void seed_arrays(Pool *pool, Seeds *seeds) {
    static const char *const types[] = {"<f4", ">f8", "<f2", "|i1", "|u1", ">i2", "<i8", "|b1"};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const char *header =
            pool_format(pool, "{'descr': '%s', 'fortran_order': %s, 'shape': (2, 1, 3), }\n",
                        types[i], i % 2 ? "True" : "False");
        Writer out = {pool};
        write_bytes(&out, "\223NUMPY\2\0", 8);
        write_u32(&out, (uint32_t)strlen(header));
        write_text(&out, "%s", header);
        random_fill(&(Random){i}, write_zeros(&out, 6 * sizeof(double)), 6 * sizeof(double));
        VEC_PUSH(pool, seeds, written_bytes(&out));
    }
}

static Bytes payload_seed(Pool *pool, Bytes constants, Bytes payload) {
    Writer out = {pool};
    write_u32(&out, (uint32_t)constants.size);
    write_bytes(&out, constants.data, constants.size);
    write_bytes(&out, payload.data, payload.size);
    return written_bytes(&out);
}

void seed_payloads(Pool *pool, Seeds *seeds) {
    static const char *const compiled[] = {FIXTURES "/pte/mixed_u55.pte",
                                           FIXTURES "/pte/mixed_u85.pte"};
    NpuSample sample = npu_sample(pool);
    VEC_PUSH(pool, seeds,
             payload_seed(pool, (Bytes){sample.constants, sizeof sample.constants},
                          written_bytes(&sample.payload)));
    for (int i = 0; i < COUNT_OF(compiled); i++) {
        const Program *program = import_pte(pool->cx, file_read(pool, compiled[i]));
        FOR_EACH_NODE (node, program->methods.items[0])
            if (node->npu)
                VEC_PUSH(pool, seeds, payload_seed(pool, node->npu->weights, node->npu->commands));
    }
}
