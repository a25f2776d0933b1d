/* Compares `--numerics llvm` with what LLVM's scalarizer made, in the shared object that is the argument. */
#include "selftest/backends.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

typedef void scalarized_fn(te_tile *c, const te_tile *a, const te_tile *b, uint16_t m, uint16_t n,
                           uint16_t k);

/* LLVM leaves open which NaN wins. */
static uint64_t count_differences(const te_settings *settings, const te_amx_case *operands,
                                  const te_tile *expected) {
  static te_machine machine;
  te_event event;
  te_machine_init(&machine, settings, &te_host_memory);
  te_load_amx_case(&machine, operands);
  te_step(&machine, &(te_op){.opcode = TILEEMU_OP_TDPBF16PS, .amx = {.tile = 0, .a = 1, .b = 2}}, &event);
  uint64_t differences = 0;
  for (uint32_t m = 0; m < operands->rows; m++)
    for (uint32_t n = 0; n < operands->columns; n++) {
      const uint32_t got = machine.state.amx.tiles[0].rows[m].dwords[n], wanted = expected->rows[m].dwords[n];
      differences += got != wanted && !(te_is_nan(TILEEMU_F32, got) && te_is_nan(TILEEMU_F32, wanted));
    }
  return differences;
}

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  scalarized_fn *scalarized = library ? (scalarized_fn *)dlsym(library, "scalarized_tdpbf16ps") : NULL;
  if (!scalarized) return 2;
  uint64_t random = 1, outputs = 0, llvm = 0, silicon = 0;
  for (uint32_t i = 0; i < 400; i++) {
    te_amx_case operands;
    te_make_amx_case(TILEEMU_OP_TDPBF16PS, (te_aim)(i % TE_AIM_COUNT), &random, &operands);
    te_tile expected = operands.c;
    scalarized(&expected, &operands.a, &operands.b, (uint16_t)operands.rows, (uint16_t)(4 * operands.columns),
               (uint16_t)(4 * operands.depth));
    outputs += operands.rows * operands.columns;
    llvm += count_differences(&(te_settings){.numerics = TILEEMU_NUMERICS_LLVM}, &operands, &expected);
    llvm += count_differences(
        &(te_settings){.numerics = TILEEMU_NUMERICS_LLVM, .backend = TILEEMU_BACKEND_REFERENCE}, &operands,
        &expected);
    silicon += count_differences(&(te_settings){0}, &operands, &expected);
  }
  printf("of %" PRIu64 " outputs, %" PRIu64 " differ under llvm and %" PRIu64 " under silicon\n", outputs,
         llvm, silicon);
  return llvm != 0 || silicon == 0;
}
