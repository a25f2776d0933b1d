/* Finds the forms by trying every encoding on the decoder, and fills them with random registers and
 * addresses. */
#include "exec/avx512/cases.h"
#include "lib/harness.h"
#include <string.h>

typedef enum addressing {
  SHORT_DISPLACEMENT,
  SCALED_INDEX,
  RELATIVE,
  TRUNCATED,
  ADDRESSING_COUNT
} addressing;

typedef struct fields {
  uint32_t reg, vvvv, rm, index, shift, mask, immediate;
  addressing addressing;
  int32_t displacement;
} fields;

static uint8_t *put_prefix(uint8_t *at, const test_form *shape, const fields *f) {
  static const uint8_t legacy_prefixes[] = {0, 0x66, 0xF3, 0xF2};
  const uint32_t x = shape->memory ? f->index >> 3 & 1 : f->rm >> 4;
  const uint32_t rxb = (f->reg >> 3 & 1) << 2 | x << 1 | (f->rm >> 3 & 1);
  const uint32_t middle = (uint32_t)shape->w << 7 | (~f->vvvv & 15) << 3 | shape->prefix;
  const uint32_t high_vvvv = f->vvvv >> 4 | f->index >> 4;
  if (shape->encoding == FORM_LEGACY) {
    const uint8_t bytes[] = {legacy_prefixes[shape->prefix], 0x40 | rxb, 0x0F, shape->map == 2 ? 0x38 : 0x3A};
    return mempcpy(at, bytes, sizeof bytes);
  }
  if (shape->encoding == FORM_VEX)
    return mempcpy(at, (const uint8_t[]){0xC4, ~rxb << 5 | shape->map, middle | shape->length << 2}, 3);
  const uint8_t bytes[] = {0x62, ~rxb << 5 | (f->reg < 16) << 4 | shape->map, middle | 4,
                           (shape->masking == FORM_ZEROING) << 7 | shape->length << 5 | shape->embedded << 4 |
                               !high_vvvv << 3 | (shape->masking ? f->mask : 0)};
  return mempcpy(at, bytes, sizeof bytes);
}

static bool encode(const test_form *shape, const fields *f, decoded *code) {
  uint8_t *at = code->bytes;
  memset(at, (int)f->immediate, sizeof code->bytes);
  if (shape->memory && f->addressing == TRUNCATED) *at++ = 0x67;
  at = put_prefix(at, shape, f);
  *at++ = shape->opcode;
  const uint32_t reg = (f->reg & 7) << 3;
  if (!shape->memory) {
    *at = 0xC0 | reg | (f->rm & 7);
  } else if (f->addressing == RELATIVE) {
    *at++ = reg | 5;
    memcpy(at, &f->displacement, 4);
  } else {
    const bool small = f->addressing == SHORT_DISPLACEMENT;
    *at++ = (small ? 0x44 : 0x84) | reg;
    *at++ = f->shift << 6 | (f->index & 7) << 3 | (f->rm & 7);
    memcpy(at, &f->displacement, small ? 1 : 4);
  }
  return decode(code);
}

enum { MAX_FORMS = 30000 };
static test_form forms[MAX_FORMS];
static size_t form_count;

static void try_form(test_form shape) {
  const te_avx512_host host = host_of(RUN_EMULATED);
  fields f = {.reg = shape.digit < 0 ? 1 : (uint32_t)shape.digit, .rm = 3, .index = 6, .mask = 1};
  decoded code;
  if (!encode(&shape, &f, &code) || code.instruction.meta.isa_ext == ZYDIS_ISA_EXT_KNC) return;
  if (te_avx512_classify(&host, &code.instruction, code.operands) == TE_AVX512_NOT_OURS) return;
  shape.mnemonic = code.instruction.mnemonic;
  f.vvvv = 2;
  shape.uses_vvvv = encode(&shape, &f, &code);
  if (form_count == MAX_FORMS) ck_abort_msg("too many forms");
  forms[form_count++] = shape;
}

static void try_opcode(test_form shape) {
  const bool evex = shape.encoding == FORM_EVEX;
  const uint32_t lengths = evex ? 4 : shape.encoding == FORM_VEX ? 2 : 1;
  for (shape.length = 0; shape.length < lengths; shape.length++) {
    for (uint32_t choice = 0; choice < (evex ? 12U : 2U); choice++) {
      shape.memory = choice & 1;
      shape.embedded = choice & 2;
      shape.masking = (uint8_t)(choice / 4);
      try_form(shape);
    }
  }
}

const test_form *all_forms(size_t *count) {
  for (uint32_t n = 0; n < 3 * 6 * 4 * 2 * 256 && !*count; n++) {
    test_form shape = {.opcode = n % 256,
                       .w = n / 256 % 2,
                       .prefix = n / 512 % 4,
                       .map = 1 + n / 2048 % 6,
                       .encoding = n / 12288};
    if (shape.encoding == FORM_LEGACY && (shape.w || shape.prefix != 1 || shape.map / 2 != 1)) continue;
    const bool grouped = shape.map == 1 ? shape.opcode >= 0x71 && shape.opcode <= 0x73
                                        : shape.map == 2 && shape.opcode / 2 == 0x63;
    for (shape.digit = grouped ? 0 : -1; shape.digit < (grouped ? 8 : 0); shape.digit++) try_opcode(shape);
  }
  *count = form_count;
  return forms;
}

/* Values at the edges of both the integers and the floating-point format of that size. */
static uint64_t edge_value(uint32_t element, uint64_t *seed) {
  const uint32_t bits = 8 * element, digits = element == 8 ? 52 : element == 4 ? 23 : element == 2 ? 10 : 3;
  const uint64_t infinity = ones(bits - 1) & ~ones(digits), one = infinity >> 1 & infinity;
  const uint64_t unit = UINT64_C(1) << digits;
  const uint64_t bases[] = {0,
                            0,
                            unit,
                            one,
                            one - unit / 2,
                            one + unit * 3 / 2,
                            infinity,
                            infinity | unit / 2,
                            ones(bits - 1),
                            one + 15 * unit,
                            one + 16 * unit,
                            one + 31 * unit,
                            one + 32 * unit,
                            one + 63 * unit,
                            one + 64 * unit};
  const uint64_t nudges[] = {0, 0, 1, UINT64_MAX};
  return (bases[test_below(seed, sizeof bases / sizeof *bases)] + nudges[test_below(seed, 4)]) ^
         (uint64_t)test_below(seed, 2) << (bits - 1);
}

/* Near 1 as a float, and often with few bits, so that sums and roundings meet ties. */
static uint64_t moderate_value(uint32_t element, uint64_t *seed) {
  const uint32_t digits = element == 8 ? 52 : element == 4 ? 23 : 10;
  const uint64_t exponent = ones(8 * element - 2 - digits % (8 * element - 2)) - 6 + test_below(seed, 14);
  const uint64_t fraction = test_random(seed) & ones(digits) & ~ones(test_below(seed, digits));
  return (uint64_t)test_below(seed, 2) << (8 * element - 1) | exponent << digits | fraction;
}

static void randomize_vector(te_vector *vector, uint32_t element, uint64_t *seed) {
  const uint32_t style = test_below(seed, 6);
  for (uint32_t i = 0; i < 64 / element; i++) {
    const uint32_t kind = style < 4 ? style : test_below(seed, 4);
    set_lane(vector, element, i,
             kind == 0   ? test_random(seed)
             : kind == 1 ? test_below(seed, 70)
             : kind == 2 ? edge_value(element, seed)
                         : moderate_value(element, seed));
  }
}

static uint64_t random_mask(uint64_t *seed) {
  const uint64_t masks[] = {0,
                            UINT64_MAX,
                            UINT64_MAX,
                            ones(test_below(seed, 64)),
                            ones(1U << test_below(seed, 6)),
                            test_random(seed),
                            test_random(seed),
                            test_random(seed)};
  return masks[test_below(seed, 8)];
}

void randomize_machine(machine *registers, uint32_t element, uint64_t *seed) {
  enum { DEFAULT_MXCSR = 0x1F80, DAZ = 1 << 6, FTZ = 1 << 15 };
  te_vector vector;
  memset(registers, 0, sizeof *registers);
  for (uint32_t i = 0; i < 32; i++)
    for (uint32_t j = 0; j < 8; j++) registers->zmm[i].u64[j] = test_random(seed);
  for (uint32_t i = 0; i < WINDOW_BYTES; i += 64) {
    randomize_vector(&vector, element, seed);
    memcpy(registers->memory + i, &vector, 64);
  }
  for (uint32_t i = 0; i < 8; i++) registers->k[i] = random_mask(seed);
  for (uint32_t i = 0; i < 16; i++)
    registers->general[i] =
        i == 4 ? 0 : random_mask(seed) >> (test_below(seed, 2) ? 0 : test_below(seed, 64));
  registers->flags = test_random(seed) & (ARITHMETIC_FLAGS | DIRECTION_FLAG);
  registers->mxcsr = DEFAULT_MXCSR;
  if (test_below(seed, 2)) registers->mxcsr |= (uint32_t)test_random(seed) & (3 << 13 | DAZ | FTZ);
}

const ZydisDecodedOperand *memory_operand(const decoded *code) {
  for (uint32_t i = 0; i < code->instruction.operand_count_visible; i++)
    if (code->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) return &code->operands[i];
  return NULL;
}

static bool acceptable(const decoded *code) {
  for (uint32_t i = 0; i < code->instruction.operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &code->operands[i];
    const bool memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) continue;
    const ZydisRegister reg = memory ? operand->mem.base : operand->reg.value;
    if (reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP || (memory && operand->mem.index == reg))
      return false;
  }
  return true;
}

/* Registers come from a small set half of the time, so that operands coincide. Tries fail where a field is
 * narrower than five bits, so they draw from fewer and fewer. */
static fields random_fields(const test_form *shape, uint64_t *seed, uint32_t attempt) {
  const uint32_t bound = shape->encoding == FORM_EVEX && attempt < 8 ? 32 : attempt < 16 ? 16 : 8;
  const uint32_t start = test_below(seed, bound), spread = test_below(seed, 2) ? 2 : bound;
  fields f = {.mask = 1 + test_below(seed, 7), .immediate = test_below(seed, test_below(seed, 2) ? 256 : 18)};
  f.reg = shape->digit >= 0 ? (uint32_t)shape->digit : (start + test_below(seed, spread)) % bound;
  f.vvvv = shape->uses_vvvv ? (start + test_below(seed, spread)) % bound : 0;
  f.rm = (start + test_below(seed, spread)) % (shape->memory ? 16 : bound);
  if (!shape->memory) return f;
  f.index = test_below(seed, shape->uses_vvvv ? 16 : bound);
  f.shift = test_below(seed, 4);
  f.addressing = test_below(seed, ADDRESSING_COUNT);
  f.displacement = test_below(seed, 8) ? (int32_t)test_random(seed) : INT32_MAX;
  if (f.addressing == SHORT_DISPLACEMENT) f.displacement = (int32_t)test_below(seed, 256) - 128;
  return f;
}

/* Most operands are aligned and inside the window. The rest are neither, and some run into the guard page. */
static uint32_t random_offset(uint32_t bytes, uint32_t element, uint64_t *seed) {
  switch (test_below(seed, 8)) {
  case 0:
    return WINDOW_BYTES - element * test_below(seed, bytes / element + 1);
  case 1:
    return WINDOW_BYTES - bytes;
  case 2:
    return test_below(seed, 2) ? 32 : test_below(seed, 64);
  default:
    return 64 * test_below(seed, 3);
  }
}

/* The manual's scale for a one-byte displacement is the size of the operand, but for these two families. */
static int64_t displacement_scale(const test_form *shape, const test_case *c, uint32_t bytes) {
  if (shape->encoding != FORM_EVEX) return 1;
  return name_has(&c->model, "compress") || name_has(&c->model, "expand") ? c->model.element : bytes;
}

static void aim_indices(test_case *c, const fields *f, uint64_t *seed) {
  const uint32_t size = c->model.source_element;
  const int32_t reach = 96 >> f->shift;
  const bool strays = test_below(seed, 4) == 0;
  c->offset = WINDOW_BYTES / 2;
  for (uint32_t i = 0; i < 64 / size; i++) {
    const int64_t index =
        strays && test_below(seed, 8) == 0 ? 2 * reach : (int32_t)test_below(seed, 2 * reach) - reach;
    set_lane(&c->before.zmm[f->index], size, i, (uint64_t)index);
  }
}

static void aim(const test_form *shape, test_case *c, fields *f, uint64_t *seed) {
  const ZydisDecodedOperand *memory = memory_operand(&c->code);
  const bool indexed = memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
  const uint32_t bytes = indexed ? c->model.element : memory->size / 8;
  c->where = f->addressing == TRUNCATED ? WINDOW_FAR : test_below(seed, 2);
  c->offset = random_offset(bytes, c->model.source_element, seed);
  if (indexed) aim_indices(c, f, seed);
  uint64_t base = window_address(c->where) + c->offset;
  if (f->addressing == RELATIVE) {
    c->pc = c->where == WINDOW_NEAR ? code_address() : base - 1000;
    f->displacement = (int32_t)(base - c->pc - c->code.instruction.length);
    encode(shape, f, &c->code);
    return;
  }
  base -= (uint64_t)(f->displacement *
                     (f->addressing == SHORT_DISPLACEMENT ? displacement_scale(shape, c, bytes) : 1));
  if (!indexed && f->index != 4) base -= c->before.general[f->index] << f->shift;
  c->before.general[f->rm] = f->addressing == TRUNCATED ? base ^ test_random(seed) << 32 : base;
}

bool make_case(const test_form *shape, uint64_t *seed, test_case *c) {
  c->model = (model){0};
  if (!model_find(&c->model, te_mnemonic_name(shape->mnemonic))) return false;
  fields f;
  uint32_t attempt = 0;
  do f = random_fields(shape, seed, attempt++);
  while (!encode(shape, &f, &c->code) || !acceptable(&c->code));
  const uint32_t element = c->model.source_element;
  randomize_machine(&c->before, element, seed);
  randomize_vector(&c->before.zmm[f.reg], element, seed);
  randomize_vector(&c->before.zmm[f.vvvv], element, seed);
  randomize_vector(&c->before.zmm[f.rm], element, seed);
  c->pc = code_address();
  c->where = WINDOW_NEAR;
  if (shape->memory) aim(shape, c, &f, seed);
  if (shape->memory && c->offset > WINDOW_BYTES - 64 && test_below(seed, 2))
    c->before.k[f.mask] &=
        ones((WINDOW_BYTES - c->offset) / (test_below(seed, 2) ? element : c->model.element));
  return true;
}
