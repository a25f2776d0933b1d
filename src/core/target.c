/* The machines that can be emulated, as data. */
#include "core/target.h"

#define HAS(name) (UINT32_C(1) << TE_FEATURE_##name)
#define FIRST_AMX (HAS(TILE) | HAS(INT8) | HAS(BF16))

const te_target te_targets[TE_TARGET_COUNT] = {
    {TILEEMU_SPR, FIRST_AMX, "spr", "Sapphire Rapids"},
    {TILEEMU_EMR, FIRST_AMX, "emr", "Emerald Rapids"},
    {TILEEMU_GNR, FIRST_AMX | HAS(FP16), "gnr", "Granite Rapids"},
    {TILEEMU_DMR, FIRST_AMX | HAS(FP16) | HAS(COMPLEX) | HAS(FP8) | HAS(MOVRS) | HAS(AVX512), "dmr",
     "Diamond Rapids"},
    {TILEEMU_PVC, HAS(XE), "pvc", "Ponte Vecchio"},
    {TILEEMU_BMG, HAS(XE), "bmg", "Battlemage"},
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
