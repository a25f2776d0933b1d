/* Decodes the instructions of newer.def. Zydis reads the prefix and the address of a stand-in, and the row
 * then gives each operand its size. */
#include "exec/code/newer.h"

enum { NP, P66, PF3, PF2, ANY };

typedef enum width {
  FULL,    /* the vector length */
  HALF,    /* half of it, and at least an xmm register */
  XMM,     /* whatever the length */
  ELEMENT, /* an xmm register, or one element in memory */
  MASK,
  GENERAL /* 32 or 64 bits, by W */
} width;

enum {
  THREE = 1 << 0, /* vvvv is a source, as wide as the vector length, or else as ModRM.reg */
  BROADCAST = 1 << 1,
  SAE = 1 << 2,
  ROUNDING = 1 << 3,
  UNMASKED = 1 << 4,
  WHOLE = 1 << 5,    /* a masked-off lane can fault */
  MEMORY = 1 << 6,   /* ModRM.rm must be in memory, */
  REGISTER = 1 << 7, /* or must not */
  STORES = 1 << 8,   /* it is the first operand */
  ONLY_128 = 1 << 9,
  ONLY_256 = 1 << 10,
  CONDITION = 1 << 11 /* in the low bits of the opcode */
};

struct te_newer_form {
  ZydisMnemonic mnemonic;
  te_cpu_flag flag;
  ZydisInstructionEncoding encoding;
  uint8_t pp, map, w, opcode;
  width reg, rm;
  uint8_t element;
  uint16_t traits;
};

static const te_newer_form forms[] = {
#define TE_NEWER_NAME(NAME, name)
#define TE_NEWER_FORM(mnemonic, feature, encoding, ...)                                                      \
  {mnemonic, TE_CPU_##feature, ZYDIS_INSTRUCTION_ENCODING_##encoding, __VA_ARGS__},
#include "exec/code/newer.def"
};

const char *te_mnemonic_name(ZydisMnemonic mnemonic) {
  static const char *const names[] = {
#define TE_NEWER_NAME(NAME, name) name,
#define TE_NEWER_FORM(...)
#include "exec/code/newer.def"
  };
  return mnemonic > ZYDIS_MNEMONIC_MAX_VALUE ? names[mnemonic - ZYDIS_MNEMONIC_MAX_VALUE - 1]
                                             : ZydisMnemonicGetString(mnemonic);
}

static uint32_t pp_of_prefix(uint8_t prefix) {
  return prefix == 0x66 ? P66 : prefix == 0xF3 ? PF3 : prefix == 0xF2 ? PF2 : NP;
}

/* Among legacy prefixes, the last F2 or F3 wins over 66. */
static uint32_t pp_of(const te_fields *f) {
  uint32_t pp = f->pp;
  for (uint32_t i = 0; i < f->prefix_count; i++)
    if (pp == NP || pp_of_prefix(f->prefixes[i]) > P66) pp = pp_of_prefix(f->prefixes[i]);
  return pp;
}

const te_newer_form *te_find_newer(const te_fields *f) {
  const uint32_t pp = pp_of(f);
  for (const te_newer_form *form = forms; form < forms + sizeof forms / sizeof *forms; form++)
    if ((form->traits & CONDITION ? f->opcode & 0xF0 : f->opcode) == form->opcode && f->map == form->map &&
        f->encoding == form->encoding && (form->pp == ANY || pp == form->pp) &&
        (form->w == ANY || f->w == form->w))
      return form;
  return NULL;
}

static bool is_valid(const te_newer_form *form, const te_fields *f) {
  const uint32_t traits = form->traits;
  const bool memory = te_rm_is_memory(f);
  if (traits & (memory ? REGISTER : MEMORY) || (f->vvvv && !(traits & THREE))) return false;
  if ((f->controls & TE_EVEX_EMBEDDED) && !(traits & (memory ? BROADCAST : SAE | ROUNDING))) return false;
  if ((traits & UNMASKED) && (f->controls & (TE_EVEX_MASK | TE_EVEX_ZEROING))) return false;
  if (form->reg == MASK && (f->reg > 7 || (f->controls & TE_EVEX_ZEROING))) return false;
  return !((traits & ONLY_128) && f->length != 0) && !((traits & ONLY_256) && f->length != 1);
}

static bool legacy_stand_in(const te_newer_form *form, te_x86_rewrite *rewrite, te_fields *f) {
  enum { MOVDIRI = 0xF9, IGNORED_PREFIX = 0x3E };
  if (form->flag == TE_CPU_MOVRS) {
    rewrite->kind = TE_REWRITE_PLAIN;
    rewrite->fields.map = f->map = 0;
    return pp_of(f) <= P66;
  }
  for (uint32_t i = 0; i < f->prefix_count; i++)
    if (pp_of_prefix(f->prefixes[i]) != NP) f->prefixes[i] = IGNORED_PREFIX;
  f->opcode = MOVDIRI;
  return true;
}

/* Every instruction of map 3, and no other here, has an immediate. */
bool te_newer_stand_in(const te_newer_form *form, te_x86_rewrite *rewrite, te_fields *f) {
  enum { VADDPS = 0x58, VRANGEPS = 0x50, VBLENDPS = 0x0C };
  *f = rewrite->fields;
  if (!is_valid(form, f)) return false;
  if (f->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) return legacy_stand_in(form, rewrite, f);
  f->opcode = f->map != 3 ? VADDPS : f->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? VRANGEPS : VBLENDPS;
  f->pp = f->map == 3 ? P66 : NP;
  f->map = f->map == 3 ? 3 : 1;
  f->w = false;
  return true;
}

static uint32_t bytes_of(width kind, const te_newer_form *form, const te_fields *f, uint32_t length) {
  const uint32_t bytes[] = {[FULL] = length,           [HALF] = length / 2, [XMM] = 16,
                            [ELEMENT] = form->element, [MASK] = 8,          [GENERAL] = 4U << f->w};
  return bytes[kind];
}

static void resize(ZydisDecodedOperand *operand, width kind, uint32_t bytes) {
  operand->size = (uint16_t)(8 * bytes);
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return;
  const uint8_t number = (uint8_t)ZydisRegisterGetId(operand->reg.value);
  if (kind == GENERAL)
    operand->reg.value =
        ZydisRegisterEncode(bytes == 8 ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32, number & 15);
  else
    operand->reg.value = ZydisRegisterEncode(kind == MASK  ? ZYDIS_REGCLASS_MASK
                                             : bytes == 64 ? ZYDIS_REGCLASS_ZMM
                                             : bytes == 32 ? ZYDIS_REGCLASS_YMM
                                                           : ZYDIS_REGCLASS_XMM,
                                             number);
}

/* The stand-in has its destination, for EVEX a mask, vvvv, ModRM.rm and perhaps an immediate. */
static void describe_operands(const te_newer_form *form, const te_fields *f, ZydisDecodedInstruction *decoded,
                              ZydisDecodedOperand *operands) {
  const bool is_evex = f->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX, memory = te_rm_is_memory(f);
  const uint32_t length = decoded->avx.vector_length / 8U;
  const width first = form->reg == XMM || form->reg == GENERAL ? form->reg : FULL;
  const width last = memory && (f->controls & TE_EVEX_EMBEDDED) ? ELEMENT : form->rm;
  ZydisDecodedOperand reg = operands[0], vvvv = operands[1 + is_evex], rm = operands[2 + is_evex];
  const ZydisDecodedOperand immediate = operands[3 + is_evex];
  resize(&reg, form->reg, bytes_of(form->reg, form, f, length));
  resize(&vvvv, first, bytes_of(first, form, f, length));
  resize(&rm, last, bytes_of(last, form, f, length));
  if (is_evex && f->tail[0] >> 6 == 1)
    rm.mem.disp.value = (int8_t)f->tail[te_rm_size(f) - 1] * (int64_t)(rm.size / 8);
  if (last != form->rm) /* the modes are 1 to 2, 1 to 4, and so on */
    decoded->avx.broadcast.mode =
        (ZydisBroadcastMode)(ZYDIS_BROADCAST_MODE_1_TO_2 - 1 +
                             __builtin_ctz(bytes_of(form->rm, form, f, length) / form->element));
  uint8_t count = 1 + is_evex;
  operands[0] = form->traits & STORES ? rm : reg;
  if (form->traits & STORES) operands[count++] = reg;
  if (form->traits & THREE) operands[count++] = vvvv;
  if (!(form->traits & STORES)) operands[count++] = rm;
  if (form->map == 3) operands[count++] = immediate;
  decoded->operand_count = decoded->operand_count_visible = count;
}

void te_describe_newer(const te_newer_form *form, const te_fields *f, ZydisDecodedInstruction *decoded,
                       ZydisDecodedOperand *operands) {
  decoded->mnemonic = form->mnemonic;
  decoded->meta.isa_set = (ZydisISASet)(ZYDIS_ISA_SET_MAX_VALUE + 1 + form->flag);
  decoded->opcode = f->opcode;
  if (f->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) return;
  decoded->meta.exception_class =
      form->traits & WHOLE ? ZYDIS_EXCEPTION_CLASS_E4NF : ZYDIS_EXCEPTION_CLASS_E4;
  if (!(form->traits & ROUNDING)) decoded->avx.rounding.mode = ZYDIS_ROUNDING_MODE_INVALID;
  describe_operands(form, f, decoded, operands);
}
