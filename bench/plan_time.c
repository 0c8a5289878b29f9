// Prints how long the planner takes on ever longer networks.
#include <stdio.h>
#include <time.h>

#include "support/networks.h"

static double milliseconds_to_plan(Pool *pool, const Lowered *lowered, size_t ram) {
    clock_t start = clock();
    plan_program(pool, lowered, &(PlanOptions){ram});
    return 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(void) {
    Context *cx = context_new();
    printf("layers  default  least RAM\n");
    for (int blocks = 50; blocks <= 500; blocks *= 10) {
        Pool *pool = pool_new(cx);
        const Lowered *lowered =
            lower_for(pool, residual_network(pool, blocks, 16, 8), "cortex-m55");
        double usual = milliseconds_to_plan(pool, lowered, 0);
        double tight =
            milliseconds_to_plan(pool, lowered, least_ram(pool, lowered, (PlanOptions){0}));
        printf("%6d %5.0f ms %7.0f ms\n", lowered->methods.items->layers.count, usual, tight);
        pool_free(pool);
    }
    context_free(cx);
    return 0;
}
