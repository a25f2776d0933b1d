/* The machines that can be emulated, as data. */
#include "core/target.h"

#define HAS(name) (UINT32_C(1) << TE_FEATURE_##name)
#define FIRST_AMX (HAS(TILE) | HAS(INT8) | HAS(BF16))

const te_target te_targets[TE_TARGET_COUNT] = {
    {TILEEMU_SPR, "spr", "Sapphire Rapids", FIRST_AMX},
    {TILEEMU_EMR, "emr", "Emerald Rapids", FIRST_AMX},
    {TILEEMU_GNR, "gnr", "Granite Rapids", FIRST_AMX | HAS(FP16)},
    {TILEEMU_DMR, "dmr", "Diamond Rapids",
     FIRST_AMX | HAS(FP16) | HAS(COMPLEX) | HAS(FP8) | HAS(MOVRS) | HAS(AVX512)},
    {TILEEMU_PVC, "pvc", "Ponte Vecchio", HAS(XE)},
    {TILEEMU_BMG, "bmg", "Battlemage", HAS(XE)},
};

const char *const te_feature_names[TE_FEATURE_COUNT] = {
    [TE_FEATURE_TILE] = "AMX-TILE",
    [TE_FEATURE_INT8] = "AMX-INT8",
    [TE_FEATURE_BF16] = "AMX-BF16",
    [TE_FEATURE_FP16] = "AMX-FP16",
    [TE_FEATURE_COMPLEX] = "AMX-COMPLEX",
    [TE_FEATURE_FP8] = "AMX-FP8",
    [TE_FEATURE_MOVRS] = "AMX-MOVRS",
    [TE_FEATURE_AVX512] = "AMX-AVX512",
    [TE_FEATURE_TF32] = "AMX-TF32",
    [TE_FEATURE_TRANSPOSE] = "AMX-TRANSPOSE",
    [TE_FEATURE_XE] = "Xe",
};
