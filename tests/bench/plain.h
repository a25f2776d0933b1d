/* The multiplies as a user would write them in C. They are not bit-exact. */
#ifndef TESTS_BENCH_PLAIN_H
#define TESTS_BENCH_PLAIN_H

#include "num/amx.h"

typedef void plain_fn(te_tile *c, const te_tile *a, const te_tile *b);

plain_fn plain_tdpbssd, plain_tdpbsud, plain_tdpbusd, plain_tdpbuud, plain_tdpbf16ps, plain_tdpfp16ps,
    plain_tcmmimfp16ps, plain_tcmmrlfp16ps, plain_tdpbf8ps, plain_tdpbhf8ps, plain_tdphbf8ps, plain_tdphf8ps;

#endif
