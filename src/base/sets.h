// Disjoint sets, as trees. Both ways up shorten the path for the next time.
#pragma once

#include "base/pool.h"

// For numbered members, where a root is its own parent.
static inline int *sets_new(Pool *pool, int count) {
    int *parents = NEW_ARRAY(pool, int, count);
    for (int i = 0; i < count; i++) parents[i] = i;
    return parents;
}

static inline int set_of(int *parents, int member) {
    while (parents[member] != member) member = parents[member] = parents[parents[member]];
    return member;
}

// Moves a pointer up to its root, for structs with a `parent` that is null in a root.
#define CLIMB_TO_ROOT(member)                                                                      \
    for (; (member)->parent; (member) = (member)->parent)                                          \
        if ((member)->parent->parent) (member)->parent = (member)->parent->parent
