/* Holds a fast backend to the reference, under hostile floating-point modes. */
#include "selftest/backends.h"
#include <inttypes.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

/* MXCSR: the default; each directed rounding; FTZ; DAZ; every exception unmasked; every flag set. */
static const uint64_t modes[] = {0x1F80, 0x3F80, 0x5F80, 0x7F80, 0x9F80, 0x1FC0, 0x0000, 0x1FBF};

static uint64_t swap_mode(uint64_t mode) {
  const uint32_t before = _mm_getcsr();
  _mm_setcsr((uint32_t)mode);
  return before;
}
#elif defined(__aarch64__)
/* FPCR: the default; each directed rounding; flush-to-zero; default NaN; the other half-precision format. */
static const uint64_t modes[] = {0, 1 << 22, 2 << 22, 3 << 22, 1 << 24, 1 << 25, 1 << 26};

static uint64_t swap_mode(uint64_t mode) {
  uint64_t before;
  __asm__ volatile("mrs %0, fpcr\n msr fpcr, %1" : "=&r"(before) : "r"(mode) : "memory");
  return before;
}
#else
static const uint64_t modes[] = {0};

static uint64_t swap_mode(uint64_t mode) {
  return mode;
}
#endif

void te_load_amx_case(te_machine *machine, const te_amx_case *operands) {
  te_amx_state *state = &machine->state.amx;
  state->config = te_amx_case_config(operands);
  state->tiles[0] = operands->c;
  state->tiles[1] = operands->a;
  state->tiles[2] = operands->b;
  te_machine_state_changed(machine);
}

static bool same_rows(const char *name, uint32_t rows_each, const void *fast, const void *reference,
                      size_t size, te_error *error) {
  if (memcmp(fast, reference, size) == 0) return true;
  uint32_t i = 0;
  while (te_element_get(TILEEMU_U32, fast, i) == te_element_get(TILEEMU_U32, reference, i)) i++;
  const uint32_t row = i / TE_ROW_DWORDS;
  return TE_FAIL(error,
                 "%s%" PRIu32 "[%" PRIu32 ",%" PRIu32 "] is 0x%08" PRIx64 ", but 0x%08" PRIx64
                 " in the reference",
                 name, row / rows_each, row % rows_each, i % TE_ROW_DWORDS,
                 te_element_get(TILEEMU_U32, fast, i), te_element_get(TILEEMU_U32, reference, i));
}

bool te_step_both(te_machine *fast, te_machine *reference, const te_op *op, uint32_t mode, te_error *error) {
  te_event fast_event, reference_event;
  const uint64_t hostile = modes[mode % (sizeof modes / sizeof *modes)], saved = swap_mode(hostile);
  te_step(fast, op, &fast_event);
  const uint64_t left = swap_mode(saved);
  te_step(reference, op, &reference_event);
  if (left != hostile)
    return TE_FAIL(error, "the host's floating-point mode went from 0x%" PRIx64 " to 0x%" PRIx64, hostile,
                   left);
  if (fast_event.fault.kind != reference_event.fault.kind)
    return TE_FAIL(error, "only one of the two faults");
  const te_state *ours = &fast->state, *theirs = &reference->state;
  return same_rows("tmm", TE_TILE_ROWS, ours->amx.tiles, theirs->amx.tiles, sizeof ours->amx.tiles, error) &&
         same_rows("r", 1, ours->grf, theirs->grf, sizeof ours->grf, error);
}

bool te_compare_amx_backend(const te_settings *settings, tileemu_opcode opcode, uint64_t seed, uint64_t count,
                            te_error *error) {
  te_machine fast, reference;
  te_settings slow = *settings;
  slow.backend = TILEEMU_BACKEND_REFERENCE;
  te_machine_init(&fast, settings, &te_host_memory);
  te_machine_init(&reference, &slow, &te_host_memory);
  const te_op op = {.opcode = opcode, .amx = {.tile = 0, .a = 1, .b = 2}};
  /* With square tiles a result can be a factor next, which a stale widened copy would get wrong. */
  const te_op rotated = {.opcode = opcode, .amx = {.tile = 1, .a = 2, .b = 0}};
  uint64_t random = seed ^ (uint64_t)opcode << 32;
  for (uint64_t i = 0; i < count; i++) {
    te_amx_case operands;
    te_make_amx_case(opcode, (te_aim)(i % TE_AIM_COUNT), &random, &operands);
    te_load_amx_case(&fast, &operands);
    te_load_amx_case(&reference, &operands);
    const uint32_t mode = (uint32_t)(i / TE_AIM_COUNT);
    const bool again = i % 5 == 0;
    if (te_step_both(&fast, &reference, &op, mode, error) &&
        (!again || (te_step_both(&fast, &reference, &rotated, mode, error) &&
                    te_step_both(&fast, &reference, &op, mode, error))))
      continue;
    te_error_prefix(error, "%s, case %" PRIu64 " of seed %" PRIu64 ": ", te_ops[opcode].mnemonic, i, seed);
    return false;
  }
  return true;
}
