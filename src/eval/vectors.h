// Marks a function whose loops gain from vectors wider than the x86-64 baseline's. The compiler
// makes a copy for each width, and all of them give the same results.
#pragma once

#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && __GNUC__ >= 12
#define WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), flatten))
#else
#define WIDE_VECTORS
#endif
