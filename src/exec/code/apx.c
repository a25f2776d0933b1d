/* The encodings of APX, from Intel's APX architecture specification. */
#include "exec/code/apx.h"
#include "exec/code/newer.h"
#include <string.h>

enum { PROMOTED_MAP = 4, ND_BIT = TE_EVEX_EMBEDDED, NF_BIT = 4, MOV_STORE = 0x89, MOV_LOAD = 0x8B };

/* The values of the pp field that a row takes. With SIZED, an odd opcode takes 66 as its operand size. */
enum { NP = 1, P66 = 2, PF3 = 4, PF2 = 8, WORDS = NP | P66, SIZED = NP | 16 };

enum {
  ND = 1,          /* it may have a new destination */
  NF = 2,          /* or leave the flags alone */
  ZU = 4,          /* the ND bit asks for zero above the result */
  COMPARES = 8,    /* the prefix holds a condition and default flags */
  OWN_PREFIX = 16, /* the legacy form does not have the prefix that pp stands for */
  MOVES = 32,      /* CMOV and CFCMOV */
  SWAPS = 64,
  PAIR = 128
};

enum { ANY = 0xFF };
#define DIGIT(n) (1 << (n))

/* clang-format off */
static const struct promoted {
  uint8_t first, last, digits, pp, traits;
  uint8_t prefix, map, opcode; /* of the legacy form of `first` */
} promoted[] = {
#define SAME(first, last, digits, pp, traits) {first, last, digits, pp, traits, 0, 0, first}
#define IMMEDIATES(first, last) \
    SAME(first, last, DIGIT(7), SIZED, COMPARES), SAME(first, last, DIGIT(2) | DIGIT(3), SIZED, ND), \
    SAME(first, last, ANY, SIZED, ND | NF)
#define SHIFTS(first, last) SAME(first, last, DIGIT(2) | DIGIT(3), SIZED, ND), SAME(first, last, ANY, SIZED, ND | NF)
    SAME(0x00, 0x03, ANY, SIZED, ND | NF),                           /* ADD */
    SAME(0x08, 0x0B, ANY, SIZED, ND | NF),                           /* OR */
    SAME(0x10, 0x13, ANY, SIZED, ND),                                /* ADC */
    SAME(0x18, 0x1B, ANY, SIZED, ND),                                /* SBB */
    SAME(0x20, 0x23, ANY, SIZED, ND | NF),                           /* AND */
    SAME(0x28, 0x2B, ANY, SIZED, ND | NF),                           /* SUB */
    SAME(0x30, 0x33, ANY, SIZED, ND | NF),                           /* XOR */
    SAME(0x38, 0x3B, ANY, SIZED, COMPARES),                          /* CMP */
    IMMEDIATES(0x80, 0x81), IMMEDIATES(0x83, 0x83),                  /* the same eight */
    SHIFTS(0xC0, 0xC1), SHIFTS(0xD0, 0xD3),                          /* digits 2 and 3 are RCL and RCR */
    SAME(0x84, 0x85, ANY, SIZED, COMPARES),                          /* TEST */
    SAME(0xF6, 0xF7, DIGIT(0) | DIGIT(1), SIZED, COMPARES),          /* TEST */
    SAME(0xF6, 0xF7, DIGIT(2), SIZED, ND),                           /* NOT */
    SAME(0xF6, 0xF7, DIGIT(3), SIZED, ND | NF),                      /* NEG */
    SAME(0xF6, 0xF7, ANY, SIZED, NF),                                /* MUL, IMUL, DIV and IDIV */
    SAME(0xFE, 0xFF, DIGIT(0) | DIGIT(1), SIZED, ND | NF),           /* INC and DEC */
    SAME(0x69, 0x69, ANY, WORDS, ZU | NF),                           /* IMUL */
    SAME(0x6B, 0x6B, ANY, WORDS, ZU | NF),
    SAME(0x8F, 0x8F, DIGIT(0), NP, ND | PAIR),                       /* POP */
    SAME(0xFF, 0xFF, DIGIT(6), NP, ND | PAIR),                       /* PUSH */
    {0x24, 0x24, ANY, WORDS, ND | NF,         0,    1, 0xA4},        /* SHLD */
    {0xA5, 0xA5, ANY, WORDS, ND | NF,         0,    1, 0xA5},
    {0x2C, 0x2C, ANY, WORDS, ND | NF,         0,    1, 0xAC},        /* SHRD */
    {0xAD, 0xAD, ANY, WORDS, ND | NF,         0,    1, 0xAD},
    {0xAF, 0xAF, ANY, WORDS, ND | NF,         0,    1, 0xAF},        /* IMUL */
    {0x40, 0x4F, ANY, WORDS, ND | NF | MOVES, 0,    1, 0x40},        /* CMOVcc */
    {0x40, 0x4F, ANY, PF2,   ZU | OWN_PREFIX, 0,    1, 0x90},        /* SETcc */
    {0x88, 0x88, ANY, WORDS, NF,              0xF3, 1, 0xB8},        /* POPCNT */
    {0xF4, 0xF5, ANY, WORDS, NF,              0xF3, 1, 0xBC},        /* TZCNT and LZCNT */
    {0x60, 0x61, ANY, WORDS, SWAPS,           0,    2, 0xF0},        /* MOVBE */
    {0x65, 0x65, ANY, P66,   0,               0,    2, 0xF5},        /* WRUSS */
    {0x66, 0x66, ANY, NP,    0,               0,    2, 0xF6},        /* WRSS */
    {0x66, 0x66, ANY, P66 | PF3, ND,          0,    2, 0xF6},        /* ADCX and ADOX */
    {0x8A, 0x8B, ANY, SIZED, 0,               0,    2, 0x8A},        /* MOVRS */
    {0xF0, 0xF1, ANY, SIZED, 0,               0xF2, 2, 0xF0},        /* CRC32 */
    {0xF0, 0xF2, ANY, PF3,   OWN_PREFIX,      0x66, 2, 0x80},        /* INVEPT, INVVPID and INVPCID */
    {0xF8, 0xF8, ANY, P66 | PF3 | PF2, 0,     0,    2, 0xF8},        /* MOVDIR64B, ENQCMDS and ENQCMD */
    {0xF9, 0xF9, ANY, NP,    0,               0,    2, 0xF9},        /* MOVDIRI */
    {0xFC, 0xFC, ANY, WORDS | PF3 | PF2, 0,   0,    2, 0xFC}};       /* AADD, AAND, AXOR and AOR */
/* clang-format on */

static const struct promoted *find_promoted(const te_fields *f) {
  for (const struct promoted *row = promoted; row < promoted + sizeof promoted / sizeof *promoted; row++) {
    const uint32_t pp = row->pp == SIZED && f->opcode & 1 ? WORDS : row->pp;
    if (f->opcode >= row->first && f->opcode <= row->last && row->digits >> (f->reg & 7) & 1 &&
        pp >> f->pp & 1)
      return row;
  }
  return NULL;
}

static void make_legacy(te_fields *f, const struct promoted *row) {
  static const uint8_t prefixes[] = {0, 0x66, 0xF3, 0xF2};
  if (f->pp && !(row->traits & OWN_PREFIX)) f->prefixes[f->prefix_count++] = prefixes[f->pp];
  if (row->prefix) f->prefixes[f->prefix_count++] = row->prefix;
  f->encoding = ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  f->opcode = (uint8_t)(f->opcode - row->first + row->opcode);
  f->map = row->map;
  f->pp = f->vvvv = f->controls = 0;
}

static void make_move(te_x86_rewrite *rewrite, uint8_t opcode, ZydisMnemonic mnemonic) {
  rewrite->fields.map = 0;
  rewrite->fields.opcode = opcode;
  rewrite->mnemonic = mnemonic;
}

/* The condition lies where V4 and the mask do, and the flags in vvvv; none of them is inverted. The two
 * conditions on parity stand for true and false. */
static void lower_compare(te_x86_rewrite *rewrite, uint32_t controls) {
  enum { PARITY = 0xA };
  const uint32_t condition = (~rewrite->other >> 1 & 8U) | (controls & TE_EVEX_MASK);
  const uint32_t opcode = rewrite->fields.opcode;
  rewrite->kind = TE_REWRITE_COMPARE;
  rewrite->condition = (uint8_t)((condition & ~1U) == PARITY ? TE_ALWAYS + (condition & 1) : condition);
  rewrite->default_flags = ~rewrite->other & 15;
  rewrite->mnemonic = opcode >= 0x84 ? TE_NEWER(CTEST) : TE_NEWER(CCMP);
}

/* Only the form with ND alone is a CMOV. In the others NF chooses among the kinds of CFCMOV, which touch
 * memory only if the condition holds. */
static void lower_conditional_move(te_x86_rewrite *rewrite, bool nd, bool nf) {
  const bool stores = nf && !nd;
  rewrite->keeps_flags = false;
  if (nd && !nf) return;
  rewrite->condition = rewrite->fields.opcode & 15;
  if (!nd && !(stores && te_rm_is_memory(&rewrite->fields))) rewrite->kind = TE_REWRITE_ZERO_UPPER;
  make_move(rewrite, stores ? MOV_STORE : MOV_LOAD, TE_NEWER(CFCMOV));
}

static bool lower_pair(te_x86_rewrite *rewrite, bool nd) {
  const te_fields *f = &rewrite->fields;
  const bool pushes = f->opcode == 0xFF;
  rewrite->kind = pushes ? TE_REWRITE_PUSH2 : TE_REWRITE_POP2;
  rewrite->mnemonic = (pushes ? TE_NEWER(PUSH2) : TE_NEWER(POP2)) + f->w;
  return nd && !te_rm_is_memory(f) && f->rm != TE_RSP && rewrite->other != TE_RSP &&
         (pushes || f->rm != rewrite->other);
}

static bool lower_promoted(te_x86_rewrite *rewrite) {
  te_fields *f = &rewrite->fields;
  const struct promoted *row = find_promoted(f);
  const uint32_t controls = f->controls;
  const bool nd = controls & ND_BIT, nf = controls & NF_BIT;
  if (!row || f->length || (controls & TE_EVEX_ZEROING)) return false;
  rewrite->other = f->vvvv;
  make_legacy(f, row);
  if (row->traits & COMPARES) {
    lower_compare(rewrite, controls);
    return !nd;
  }
  if ((controls & TE_EVEX_MASK & ~NF_BIT) || (nf && !(row->traits & NF)) ||
      (nd && !(row->traits & (ND | ZU))))
    return false;
  rewrite->keeps_flags = nf;
  if (nd && (row->traits & ND))
    rewrite->kind = TE_REWRITE_NEW_DESTINATION;
  else if (rewrite->other)
    return false;
  else if (nd && !(f->map == 1 && te_rm_is_memory(f)))
    rewrite->kind = TE_REWRITE_ZERO_UPPER;
  if (nd && (row->traits & ZU)) rewrite->mnemonic = f->map ? TE_NEWER(SETZU) : TE_NEWER(IMULZU);
  if (row->traits & MOVES) lower_conditional_move(rewrite, nd, nf);
  if ((row->traits & SWAPS) && !te_rm_is_memory(f)) {
    rewrite->kind = TE_REWRITE_SWAP;
    make_move(rewrite, f->opcode & 1 ? MOV_STORE : MOV_LOAD, ZYDIS_MNEMONIC_MOVBE);
  }
  return !(row->traits & PAIR) || lower_pair(rewrite, nd);
}

/* KMOV, CMPCCXADD and BMI keep their maps and opcodes. */
static bool is_promoted_vex(const te_fields *f) {
  return (f->map == 1 && (f->opcode & ~3U) == 0x90) || (f->map == 2 && f->opcode >= 0xE0) ||
         (f->map == 3 && f->opcode == 0xF0);
}

/* Of those, the BMI instructions without a prefix are the ones that write flags. */
static bool lower_to_vex(te_x86_rewrite *rewrite) {
  te_fields *f = &rewrite->fields;
  const uint32_t allowed = f->map == 2 && f->opcode >= 0xF0 && !f->pp ? NF_BIT : 0, controls = f->controls;
  rewrite->keeps_flags = controls & NF_BIT;
  f->encoding = ZYDIS_INSTRUCTION_ENCODING_VEX;
  f->controls = 0;
  return !f->length && !(controls & ~allowed);
}

/* Rows of opcodes that take no REX2, having no register to extend. */
static bool takes_rex2(const te_fields *f) {
  static const uint8_t prefixes[] = {0x0F, 0x26, 0x2E, 0x36, 0x3E, 0x62, 0x64, 0x65,
                                     0x66, 0x67, 0xC4, 0xC5, 0xD5, 0xF0, 0xF2, 0xF3};
  const uint32_t rows = f->map ? DIGIT(0x3) | DIGIT(0x8) : DIGIT(0x4) | DIGIT(0x7) | DIGIT(0xA) | DIGIT(0xE);
  return !(rows >> (f->opcode >> 4) & 1) && (f->map || !memchr(prefixes, f->opcode, sizeof prefixes));
}

static bool lower_rex2(te_x86_rewrite *rewrite) {
  enum { JMPABS = 0xA1, PUSH = 0x50, POP = 0x58, MOV_IMMEDIATE = 0xB8 };
  te_fields *f = &rewrite->fields;
  if (f->map == 0 && f->opcode == JMPABS) {
    for (uint32_t i = 0; i < f->prefix_count; i++)
      if (f->prefixes[i] >= 0x66) return false;
    if (f->w) return false;
    rewrite->kind = TE_REWRITE_JUMP;
    make_move(rewrite, MOV_IMMEDIATE, TE_NEWER(JMPABS));
    f->w = true;
    f->rm = 0;
    return true;
  }
  if (f->map == 0 && f->w && (f->opcode & ~15) == PUSH)
    rewrite->mnemonic = f->opcode < POP ? TE_NEWER(PUSHP) : TE_NEWER(POPP);
  return takes_rex2(f);
}

bool te_lower_apx(te_x86_rewrite *rewrite) {
  const te_fields *f = &rewrite->fields;
  const bool is_evex = f->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const bool is_promoted = is_evex && (f->map == PROMOTED_MAP || is_promoted_vex(f));
  if (is_evex && f->index >= TE_REGISTER_COUNT && !te_rm_is_memory(f)) return false;
  if (!f->has_rex2 && !is_promoted) return true;
  rewrite->kind = TE_REWRITE_PLAIN;
  rewrite->is_apx = true;
  return f->has_rex2              ? lower_rex2(rewrite)
         : f->map == PROMOTED_MAP ? lower_promoted(rewrite)
                                  : lower_to_vex(rewrite);
}
