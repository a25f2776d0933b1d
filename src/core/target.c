/* The machines that can be emulated, as data: the rows of targets.def. */
#include "core/target.h"
#include <stddef.h>

/* The members of the sets that targets.def writes. */
#define HAS(NAME) TE_MEMBER(TE_FEATURE_##NAME)
#define TYPE TE_TYPE_SET
#define MODEL(NAME) TE_MEMBER(TILEEMU_NUMERICS_##NAME)

_Static_assert(TE_TYPE_COUNT <= 32 && TE_FEATURE_COUNT <= 32, "a set has 32 bits");

const char *const te_feature_names[TE_FEATURE_COUNT] = {
#define TE_FEATURE(NAME, name) name,
#include "core/targets.def"
};

const te_xe_target te_xe_targets[TE_XE_TARGET_COUNT] = {
#define TE_XE_TARGET(ID, name, title, local_kib, ...)                                                        \
  {.id = TILEEMU_##ID, .local_bytes = 1024 * (local_kib), __VA_ARGS__},
#include "core/targets.def"
};

static const te_amx_target amx_targets[TE_AMX_TARGET_COUNT] = {
#define TE_AMX_TIMING(ID, ...) [TE_AMX_ROW_##ID] = {__VA_ARGS__},
#include "core/targets.def"
};

/* clang-format off */
const te_target te_targets[TE_TARGET_COUNT] = {
#define TE_AMX_TARGET(ID, name, title, features)                                                             \
  [TILEEMU_##ID] = {TILEEMU_##ID, TE_FAMILY_AMX, name, title, features, MODEL(SILICON) | MODEL(LLVM),        \
                    TILEEMU_NUMERICS_SILICON, NULL, &amx_targets[TE_AMX_ROW_##ID]},
#define TE_XE_TARGET(ID, name, title, ...)                                                                   \
  [TILEEMU_##ID] = {TILEEMU_##ID, TE_FAMILY_XE, name, title, HAS(XE),                                        \
                    MODEL(EXACT) | MODEL(CHAIN) | MODEL(STAGE) | MODEL(WIDE),                                \
                    TILEEMU_NUMERICS_EXACT, &te_xe_targets[TE_XE_ROW_##ID], NULL},
#include "core/targets.def"
};

const char te_target_list[] = "one of"
#define TE_AMX_TARGET(ID, name, ...) " " name
#define TE_XE_TARGET(ID, name, ...) " " name
#include "core/targets.def"
  ;
/* clang-format on */
