/* The CPU feature that an instruction belongs to: by the decoder's word, or else by its encoding. */
#include "exec/code/features.h"
#include "exec/code/heuristics.h"

enum { EVEX = 0x62, REX2 = 0xD5, APX_MAP = 4, SHORTEST_REX2 = 3, SHORTEST_0F38 = 4 };
enum { NP = 1, P66 = 2, PF3 = 4, PF2 = 8 }; /* a set of values of the pp field */

/* Ranges of VEX opcodes, from Intel's reference of instruction set extensions. */
static const struct vex_range {
  uint8_t map, prefixes, first, last;
  te_cpu_flag flag;
} vex_ranges[] = {{2, NP | PF3 | PF2, 0x50, 0x51, TE_CPU_AVX_VNNI_INT8},
                  {2, PF3, 0x72, 0x72, TE_CPU_AVX_NE_CONVERT},
                  {2, NP | P66 | PF3 | PF2, 0xB0, 0xB1, TE_CPU_AVX_NE_CONVERT},
                  {2, P66, 0xB4, 0xB5, TE_CPU_AVX_IFMA},
                  {2, PF2, 0xCB, 0xCD, TE_CPU_SHA512},
                  {2, NP | P66 | PF3, 0xD2, 0xD3, TE_CPU_AVX_VNNI_INT16},
                  {2, NP | P66, 0xDA, 0xDA, TE_CPU_SM3},
                  {2, PF3 | PF2, 0xDA, 0xDA, TE_CPU_SM4},
                  {2, P66, 0xE0, 0xEF, TE_CPU_CMPCCXADD},
                  {3, P66, 0xDE, 0xDE, TE_CPU_SM3}};

static te_cpu_flag flag_of_vex(const uint8_t *vex) {
  for (const struct vex_range *range = vex_ranges; range < vex_ranges + sizeof vex_ranges / sizeof *range;
       range++)
    if ((vex[1] & 0x1F) == range->map && range->prefixes >> (vex[2] & 3) & 1 && vex[3] >= range->first &&
        vex[3] <= range->last)
      return range->flag;
  return TE_CPU_NONE;
}

/* It has a map of its own, two bits that were fixed, and EVEX forms of KMOV, BMI and CMPCCXADD. */
static bool is_apx(const uint8_t *evex) {
  const uint32_t map = evex[1] & 7, opcode = evex[4];
  return map == APX_MAP || (evex[1] & 8) || !(evex[2] & 4) || (map == 1 && (opcode & ~3U) == 0x90) ||
         (map == 2 && opcode >= 0xE0) || (map == 3 && opcode == 0xF0);
}

/* `opcode` is past the legacy prefixes. An EVEX form that is not known can only be of the newest AVX10. */
static te_cpu_flag flag_of_encoding(const uint8_t *opcode, size_t size, bool is_known) {
  if (size >= SHORTEST_REX2 && opcode[0] == REX2) return TE_CPU_APX;
  if (size >= SHORTEST_0F38 && opcode[0] == TE_ESCAPE && opcode[1] == 0x38)
    return opcode[2] == 0xFC ? TE_CPU_RAO_INT : (opcode[2] & ~1) == 0x8A ? TE_CPU_MOVRS : TE_CPU_NONE;
  if (!te_vector_encoding_length(opcode, size)) return TE_CPU_NONE;
  if (opcode[0] != EVEX) return flag_of_vex(opcode);
  return is_apx(opcode) ? TE_CPU_APX : is_known ? TE_CPU_NONE : TE_CPU_AVX10_2;
}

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
  return flag_of_encoding(instruction->bytes + instruction->opcode_offset,
                          (size_t)(instruction->length - instruction->opcode_offset),
                          mnemonic != ZYDIS_MNEMONIC_INVALID);
}

bool te_read_newer_instruction(const uint8_t *bytes, size_t size, uint64_t pc,
                               te_code_instruction *instruction) {
  if (size > TE_X86_MAX_LENGTH) size = TE_X86_MAX_LENGTH;
  const uint32_t at = te_prefix_length(bytes, size);
  if (flag_of_encoding(bytes + at, size - at, false) == TE_CPU_NONE) return false;
  const uint32_t length = bytes[at] == REX2        ? SHORTEST_REX2
                          : bytes[at] == TE_ESCAPE ? SHORTEST_0F38
                                                   : te_vector_encoding_length(bytes + at, size - at);
  *instruction = (te_code_instruction){.pc = pc,
                                       .bytes = bytes,
                                       .length = (uint8_t)(at + length),
                                       .flow = TE_FLOW_TRAP,
                                       .opcode_offset = (uint8_t)at};
  return true;
}
