/* Holds a fast backend's DPAS and 2D block loads to the reference. */
#ifndef TE_SELFTEST_XE_BACKENDS_H
#define TE_SELFTEST_XE_BACKENDS_H

#include "selftest/backends.h"

/* Hears how one family of cases went, and returns `agreed`. `error` is set only if they did not. */
typedef bool te_comparison_fn(const char *name, const char *variant, bool agreed, const te_error *error);

/* Runs `count` cases of each family, on every Xe target. */
bool te_compare_xe_backend(tileemu_backend backend, uint64_t seed, uint64_t count, te_comparison_fn *report);

#endif
