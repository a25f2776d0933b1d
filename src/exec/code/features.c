/* The CPU feature that an instruction belongs to, by the decoder's word. */
#include "exec/code/features.h"

te_cpu_flag te_flag_of(const te_code_instruction *instruction) {
  if (instruction->is_tile) return te_flag_of_tile_feature(te_ops[instruction->tile.opcode].feature);
  const ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
  /* clang-format off */
  switch (instruction->decoded.meta.isa_set) {
  case ZYDIS_ISA_SET_ADOX_ADCX: return TE_CPU_ADX;
  case ZYDIS_ISA_SET_AMD3DNOW: return TE_CPU_3DNOW;
  case ZYDIS_ISA_SET_CLFLUSHOPT: return TE_CPU_CLFLUSHOPT;
  case ZYDIS_ISA_SET_CLWB: return TE_CPU_CLWB;
  case ZYDIS_ISA_SET_CLZERO: return TE_CPU_CLZERO;
  case ZYDIS_ISA_SET_ENQCMD: return TE_CPU_ENQCMD;
  case ZYDIS_ISA_SET_FMA4: return TE_CPU_FMA4;
  case ZYDIS_ISA_SET_KEYLOCKER:
  case ZYDIS_ISA_SET_KEYLOCKER_WIDE: return TE_CPU_KEY_LOCKER;
  case ZYDIS_ISA_SET_MONITOR: return TE_CPU_MONITOR;
  case ZYDIS_ISA_SET_MONITORX: return TE_CPU_MWAITX;
  case ZYDIS_ISA_SET_MOVDIR: return mnemonic == ZYDIS_MNEMONIC_MOVDIRI ? TE_CPU_MOVDIRI : TE_CPU_MOVDIR64B;
  case ZYDIS_ISA_SET_PCONFIG: return TE_CPU_PCONFIG;
  case ZYDIS_ISA_SET_PKU: return TE_CPU_OSPKE;
  case ZYDIS_ISA_SET_PT: return TE_CPU_PTWRITE;
  case ZYDIS_ISA_SET_RDPID: return TE_CPU_RDPID;
  case ZYDIS_ISA_SET_RDPRU: return TE_CPU_RDPRU;
  case ZYDIS_ISA_SET_RDSEED: return TE_CPU_RDSEED;
  case ZYDIS_ISA_SET_RTM: return TE_CPU_RTM;
  case ZYDIS_ISA_SET_SERIALIZE: return TE_CPU_SERIALIZE;
  case ZYDIS_ISA_SET_SGX:
  case ZYDIS_ISA_SET_SGX_ENCLV: return TE_CPU_SGX;
  case ZYDIS_ISA_SET_SHA: return TE_CPU_SHA;
  case ZYDIS_ISA_SET_SSE4A: return TE_CPU_SSE4A;
  case ZYDIS_ISA_SET_TBM: return TE_CPU_TBM;
  case ZYDIS_ISA_SET_TSX_LDTRK: return TE_CPU_TSXLDTRK;
  case ZYDIS_ISA_SET_UINTR: return TE_CPU_UINTR;
  case ZYDIS_ISA_SET_WAITPKG: return TE_CPU_WAITPKG;
  case ZYDIS_ISA_SET_XOP: return TE_CPU_XOP;
  case ZYDIS_ISA_SET_XSAVE: return TE_CPU_XSAVE;
  case ZYDIS_ISA_SET_XSAVEC: return TE_CPU_XSAVEC;
  case ZYDIS_ISA_SET_XSAVEOPT: return TE_CPU_XSAVEOPT;
  default: break;
  }
  /* clang-format on */
  return te_is_newer_vector(&instruction->decoded) ? TE_CPU_NONE : te_newer_flag(&instruction->decoded);
}
