/* Runs every form of every instruction through the companion, against its model and against the host.
 * AVX512_ROUNDS in the environment asks for more cases of each form, and AVX512_ONLY for part of a name. */
#include "exec/avx512/cases.h"
#include "exec/avx512/op.h"
#include "lib/harness.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MXCSR_DENORMAL = 1 << 1, MXCSR_FLAGS = 0x3F };

static const test_form *forms;
static size_t form_count;

static void setup(void) {
  machine_setup();
  forms = all_forms(&form_count);
}

static uint32_t rounds(void) {
  const char *text = getenv("AVX512_ROUNDS");
  return text ? (uint32_t)strtoul(text, NULL, 10) : 6;
}

/* tests/exec/dmr holds these to their standards' own examples. */
static bool is_cipher(const test_form *shape) {
  const char *name = te_mnemonic_name(shape->mnemonic);
  return strstr(name, "vsha") || strstr(name, "vsm");
}

static bool selected(const test_form *shape) {
  const char *only = getenv("AVX512_ONLY");
  return te_vector_row_of(shape->mnemonic) && !is_cipher(shape) &&
         (!only || strstr(te_mnemonic_name(shape->mnemonic), only));
}

static void print_vector(const char *label, const void *bytes, uint32_t element) {
  te_vector vector;
  memcpy(&vector, bytes, sizeof vector);
  printf("#   %-6s", label);
  for (uint32_t i = 0; i < 64 / element; i++)
    printf(" %0*llx", (int)(2 * element), (unsigned long long)lane_of(&vector, element, i));
  printf("\n");
}

static void print_difference(const char *name, const void *wanted, const void *got, size_t bytes,
                             uint32_t element) {
  for (size_t i = 0; i < bytes; i += 64) {
    if (!memcmp((const char *)wanted + i, (const char *)got + i, 64)) continue;
    printf("#   %s differs at byte %zu\n", name, i);
    print_vector("wanted", (const char *)wanted + i, element);
    print_vector("got", (const char *)got + i, element);
  }
}

static void print_case(const test_case *c, const machine *wanted, const machine *got) {
  printf("# %s", te_mnemonic_name(c->code.instruction.mnemonic));
  for (uint32_t i = 0; i < c->code.instruction.length; i++) printf(" %02x", c->code.bytes[i]);
  printf("\n#   mask %llx, offset %u; wanted and got: mxcsr %x %x, flags %llx %llx, signal %d %d\n",
         (unsigned long long)c->model.mask, c->offset, wanted->mxcsr, got->mxcsr,
         (unsigned long long)wanted->flags, (unsigned long long)got->flags, wanted->signal, got->signal);
  print_vector("old", &c->model.old, c->model.element);
  print_vector("a", &c->model.a, c->model.source_element);
  print_vector("b", &c->model.b, c->model.source_element);
  print_difference("zmm", wanted->zmm, got->zmm, sizeof got->zmm, c->model.element);
  print_difference("k", wanted->k, got->k, sizeof got->k, 8);
  print_difference("general", wanted->general, got->general, sizeof got->general, 8);
  print_difference("memory", wanted->memory, got->memory, sizeof got->memory, c->model.element);
  fflush(stdout);
}

static bool is_nan(const model *m, uint64_t bits, uint32_t size) {
  const uint64_t half = is_bfloat(m) ? 0x7F80 : 0x7C00;
  return (bits & ones(8 * size - 1)) > (size == 2 ? half : size == 4 ? 0x7F800000 : UINT64_C(0x7FF) << 52);
}

/* The models do not say which NaN comes out, and give an estimate's true value. Its bound is 2^-14, and a
 * rounding more in a 2-byte format. */
static void accept_what_is_open(const test_case *c, machine *wanted, const machine *got) {
  const model *m = &c->model;
  const uint32_t zmm = m->to_memory ? 0 : (uint8_t)ZydisRegisterGetId(c->code.operands[0].reg.value);
  const uint32_t size = m->row->traits & MODEL_COMPLEX ? 2 : m->element;
  const uint64_t slack = !(m->row->traits & MODEL_ESTIMATE) ? 0
                         : size == 2                        ? 1
                                                            : UINT64_C(1) << (size == 4 ? 10 : 39);
  uint8_t *to = m->to_memory ? wanted->memory + c->offset : wanted->zmm[zmm].u8;
  const uint8_t *from = m->to_memory ? got->memory + c->offset : got->zmm[zmm].u8;
  for (uint32_t i = 0; i < m->lanes * m->element / size; i++) {
    const uint64_t modelled = lane_of(&m->out, size, i);
    uint64_t bits = 0;
    if (!(m->mask >> i * size / m->element & 1)) continue;
    memcpy(&bits, from + i * size, size);
    if (is_nan(m, modelled, size) ? is_nan(m, bits, size) : bits - modelled + slack <= 2 * slack)
      memcpy(to + i * size, &bits, size);
  }
}

/* What the companion leaves open: the denormal flag, and after a fault MXCSR's flags and how much of a store
 * is done. */
static bool agree(const test_case *c, machine *wanted, const machine *got) {
  const uint32_t open = wanted->signal || c->model.flags_differ ? MXCSR_FLAGS : MXCSR_DENORMAL;
  wanted->mxcsr = (wanted->mxcsr & ~open) | (got->mxcsr & open);
  if (wanted->signal && c->model.to_memory && c->model.row->compute) {
    const uint32_t room = WINDOW_BYTES - c->offset;
    memcpy(wanted->memory + c->offset, got->memory + c->offset,
           room < c->model.out_bytes ? room : c->model.out_bytes);
  }
  return !memcmp((const char *)wanted, (const char *)got, offsetof(machine, memory) + WINDOW_BYTES);
}

static machine run(const test_case *c, runner how) {
  machine result = c->before;
  machine_run(&result, how, &c->code, 1, c->pc, c->where);
  return result;
}

/* Returns whether the case passed, having set what was wanted and what came. */
typedef bool check_fn(test_case *c, machine *wanted, machine *got);

static void sweep(check_fn *check) {
  static bool failed[TE_MNEMONIC_COUNT];
  uint32_t failures = 0;
  for (size_t i = 0; i < form_count; i++) {
    uint64_t seed = i;
    for (uint32_t round = 0; selected(&forms[i]) && round < rounds() && !failed[forms[i].mnemonic]; round++) {
      test_case c;
      machine wanted, got;
      if (!make_case(&forms[i], &seed, &c))
        ck_abort_msg("%s has no model", te_mnemonic_name(forms[i].mnemonic));
      if (check(&c, &wanted, &got)) continue;
      print_case(&c, &wanted, &got);
      failed[forms[i].mnemonic] = true;
      failures++;
    }
  }
  ck_assert_uint_eq(failures, 0);
}

static bool against_model(test_case *c, machine *wanted, machine *got) {
  expect(c, wanted);
  *got = run(c, RUN_EMULATED);
  if (c->model.real_result && !wanted->signal) accept_what_is_open(c, wanted, got);
  return agree(c, wanted, got);
}

START_TEST(every_form_matches_its_model) {
  sweep(against_model);
}
END_TEST

/* Silicon may fault on the masked-off part of an extract's store, and a faulting gather may have done more
 * lanes. No source gives the bits of the 2-byte estimates. */
static bool comparable_on_host(const test_case *c, const machine *modelled) {
  const model *m = &c->model;
  if (te_extension_of(&c->code.instruction) & ~real_host.extensions || c->pc != code_address()) return false;
  if (m->element == 2 && (name_has(m, "vrcp") || name_has(m, "vrsqrt"))) return false;
  if (m->to_memory && name_has(m, "vextract") && c->offset + m->out_bytes > WINDOW_BYTES) return false;
  return m->row->compute || !modelled->signal;
}

static bool against_host(test_case *c, machine *wanted, machine *got) {
  expect(c, wanted);
  if (!comparable_on_host(c, wanted)) return true;
  *wanted = run(c, RUN_NATIVE);
  *got = run(c, RUN_EMULATED);
  if (!agree(c, wanted, got)) return false;
  *got = run(c, RUN_ON_REGISTERS);
  return agree(c, wanted, got);
}

START_TEST(every_form_matches_the_host) {
  sweep(against_host);
}
END_TEST

/* What is advertised is implemented. */
START_TEST(only_the_known_instructions_are_missing) {
  const te_avx512_host host = host_of(RUN_EMULATED);
  uint32_t mnemonics = 0;
  for (size_t i = 0; i < form_count; i++) {
    const char *name = te_mnemonic_name(forms[i].mnemonic);
    const char *const missing[] = {"intersect", "v4f", "vp4", "pf0", "pf1", "28", "vexp2"};
    bool known = false;
    for (size_t j = 0; j < sizeof missing / sizeof *missing; j++) known |= strstr(name, missing[j]) != NULL;
    if (known == (te_vector_row_of(forms[i].mnemonic) != NULL)) ck_abort_msg("%s", name);
  }
  for (uint32_t i = 0; i < TE_MNEMONIC_COUNT; i++) mnemonics += te_vector_row_of(i) != NULL;
  printf("# %zu forms, %u mnemonics implemented\n", form_count, mnemonics);
  fflush(stdout);
  decoded intersect = {.bytes = {0x62, 0xF2, 0x77, 0x48, 0x68, 0xC2}},
          plain = {.bytes = {0xC5, 0xF4, 0x58, 0xC2}};
  ck_assert(decode(&intersect) && decode(&plain));
  ck_assert_int_eq(te_avx512_classify(&host, &intersect.instruction, intersect.operands),
                   TE_AVX512_UNSUPPORTED);
  ck_assert_int_eq(te_avx512_classify(&host, &plain.instruction, plain.operands), TE_AVX512_NOT_OURS);
}
END_TEST

/* The first is what a Zen 4 gives. The others are from the tables in Bochs, which were read out of Intel's
 * SDE. */
START_TEST(estimates_have_the_chips_bits) {
  static const struct {
    uint8_t opcode;
    uint32_t argument, result;
  } known[] = {{0x4C, 0x3FC00000, 0x3F2AAA80}, {0x4C, 0x3F800001, 0x3F7FFE00}, {0x4C, 0x3F9E3779, 0x3F4F1B80},
               {0x4C, 0x3FFFFFFF, 0x3F000000}, {0x4E, 0x3F800001, 0x3F7FFD00}, {0x4E, 0x3FE6A09E, 0x3F3EB800},
               {0x4E, 0x40000000, 0x3F350280}, {0x4E, 0x40490FDB, 0x3F106F00}};
  uint64_t seed = 1;
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    machine registers;
    decoded code = {.bytes = {0x62, 0xF2, 0x7D, 0x08, known[i].opcode, 0xC1}};
    randomize_machine(&registers, 4, &seed);
    registers.zmm[1].u32[0] = known[i].argument;
    ck_assert(decode(&code));
    machine_run(&registers, RUN_EMULATED, &code, 1, code_address(), WINDOW_NEAR);
    ck_assert_uint_eq(registers.zmm[0].u32[0], known[i].result);
  }
}
END_TEST

/* A host instruction of those that matter here, with its effect on the machine. */
static decoded random_native(machine *wanted, uint64_t *seed) {
  const uint32_t to = test_below(seed, 16), from = test_below(seed, 16), kind = test_below(seed, 16);
  const uint8_t modrm = 0xC0 | (to & 7) << 3 | (from & 7), inverted = (to < 8) << 7 | 0x41 | (from < 8) << 5;
  const te_vector source = wanted->zmm[from];
  decoded code;
  if (kind == 0) {
    code = (decoded){.bytes = {0xC5, 0xF8, 0x77}}; /* vzeroupper */
    for (uint32_t i = 0; i < 16; i++) memset(wanted->zmm[i].u8 + 16, 0, 48);
  } else if (kind < 5) {
    code = (decoded){.bytes = {0x40 | to / 8 << 2 | from / 8, 0x0F, 0x28, modrm}}; /* movaps */
    memcpy(&wanted->zmm[to], &source, 16);
  } else {
    code = (decoded){.bytes = {0xC4, inverted, 0x78 | kind % 2 << 2, 0x28, modrm}}; /* vmovaps */
    wanted->zmm[to] = (te_vector){0};
    memcpy(&wanted->zmm[to], &source, 16 << kind % 2);
  }
  decode(&code);
  return code;
}

static decoded random_emulated(machine *wanted, uint64_t *seed) {
  test_case c;
  const test_form *shape;
  do shape = &forms[test_below(seed, (uint32_t)form_count)];
  while (shape->memory || !te_vector_row_of(shape->mnemonic) || !make_case(shape, seed, &c));
  machine_run(wanted, RUN_EMULATED, &c.code, 1, c.pc, WINDOW_NEAR);
  return c.code;
}

/* Between instructions the emitter keeps registers borrowed and remembers which upper halves it has cleared.
 */
START_TEST(a_run_of_instructions_equals_its_steps) {
  enum { LENGTH = 24 };
  uint64_t seed = 7;
  for (uint32_t round = 0; round < 100 * rounds(); round++) {
    machine got, wanted;
    decoded code[LENGTH];
    randomize_machine(&got, 4, &seed);
    for (uint32_t i = 0; i < 16; i++) memset(got.zmm[i].u8 + 32, 0, 32);
    wanted = got;
    for (size_t i = 0; i < LENGTH; i++)
      code[i] = test_below(&seed, 3) ? random_emulated(&wanted, &seed) : random_native(&wanted, &seed);
    machine_run(&got, RUN_EMULATED, code, LENGTH, code_address(), WINDOW_NEAR);
    ck_assert_mem_eq(&got, &wanted, offsetof(machine, memory));
    uint64_t uppers = 0;
    for (uint32_t i = 0; i < 16 * 4; i++) uppers |= got.zmm[i / 4].u64[4 + i % 4];
    bool announced = false;
    for (size_t i = 0; i < LENGTH; i++)
      announced |= te_avx512_writes_upper(&code[i].instruction, code[i].operands);
    ck_assert(!uppers || announced);
  }
}
END_TEST

void test_suite(TCase *tests) {
  const te_host_cpu cpu = te_read_host_cpu();
  real_host = te_avx512_host_of(&cpu);
  if (!real_host.usable) {
    test_skip("avx512", "the host lacks AVX2");
    return;
  }
  tcase_add_unchecked_fixture(tests, setup, NULL);
  tcase_add_test(tests, only_the_known_instructions_are_missing);
  tcase_add_test(tests, every_form_matches_its_model);
  tcase_add_test(tests, estimates_have_the_chips_bits);
  tcase_add_test(tests, a_run_of_instructions_equals_its_steps);
  if (real_host.zmm)
    tcase_add_test(tests, every_form_matches_the_host);
  else
    test_skip("every_form_matches_the_host", "the host lacks AVX-512");
}
