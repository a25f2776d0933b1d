/* The machines that can be emulated, as data: the rows of targets.def. */
#include "core/target.h"
#include <stddef.h>

/* The members of the sets that targets.def writes. */
#define HAS(NAME) TE_MEMBER(TE_FEATURE_##NAME)
#define TYPE(NAME) TE_MEMBER(TILEEMU_##NAME)
#define DPAS(NAME) TE_MEMBER(TE_DPAS_ROW_##NAME)

#define AMX_NUMERICS (TE_MEMBER(TILEEMU_NUMERICS_SILICON) | TE_MEMBER(TILEEMU_NUMERICS_LLVM))

const char *const te_feature_names[TE_FEATURE_COUNT] = {
#define TE_FEATURE(NAME, name) name,
#include "core/targets.def"
};

const te_dpas_types te_dpas_type_rows[TE_DPAS_TYPES_COUNT] = {
#define TE_DPAS_TYPES(NAME, factors, sums) {factors, sums},
#include "core/targets.def"
};

const te_xe_target te_xe_targets[TE_XE_TARGET_COUNT] = {
#define TE_XE_TARGET(ID, name, title, local_kib, ...)                                                        \
  {.id = TILEEMU_##ID, .local_bytes = 1024 * (local_kib), __VA_ARGS__},
#include "core/targets.def"
};

/* clang-format off */
const te_target te_targets[TE_TARGET_COUNT] = {
#define TE_AMX_TARGET(ID, name, title, features)                                                             \
  [TILEEMU_##ID] = {TILEEMU_##ID, TE_FAMILY_AMX, name, title, features, AMX_NUMERICS,                        \
                    TILEEMU_NUMERICS_SILICON, NULL},
#define TE_XE_TARGET(ID, name, title, ...)                                                                   \
  [TILEEMU_##ID] = {TILEEMU_##ID, TE_FAMILY_XE, name, title, HAS(XE), TE_DPAS_NUMERICS,                      \
                    TILEEMU_NUMERICS_EXACT, &te_xe_targets[TE_XE_ROW_##ID]},
#include "core/targets.def"
};
/* clang-format on */

uint32_t te_dpas_sums(const te_xe_target *target, tileemu_type b, tileemu_type a) {
  for (uint32_t row = 0; row < TE_DPAS_TYPES_COUNT; row++) {
    const te_dpas_types *types = &te_dpas_type_rows[row];
    if (te_set_has(target->dpas_types, row) && te_set_has(types->factors, b) && te_set_has(types->factors, a))
      return types->sums;
  }
  return 0;
}
