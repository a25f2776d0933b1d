/* Times each AMX multiply on each backend, beside the plain_* and scalarized_* functions of the shared object
 * that is the argument. */
#include "bench/limit.h"
#include "bench/plain.h"
#include "core/machine.h"
#include "num/backend.h"
#include "selftest/cases.h"
#include "text/names.h"
#include <dlfcn.h>
#include <stdio.h>

typedef struct subject {
  te_machine machine;
  tileemu_opcode opcode;
  plain_fn *function; /* or NULL for the machine */
} subject;

/* The four multiplies of a 2x2 kernel, each of whose factors is new and is used twice. */
static void four_multiplies(subject *s) {
  te_tile *tiles = s->machine.state.amx.tiles;
  te_machine_state_changed(&s->machine);
  for (uint8_t c = 0; c < 4; c++) {
    const te_op op = {.opcode = s->opcode, .amx = {.tile = c, .a = 4 + c / 2, .b = 6 + c % 2}};
    te_event event;
    if (s->function)
      s->function(&tiles[c], &tiles[op.amx.a], &tiles[op.amx.b]);
    else
      te_step(&s->machine, &op, &event);
  }
}

static double time_rounds(subject *s, uint32_t rounds) {
  const double start = bench_nanoseconds();
  for (uint32_t i = 0; i < rounds; i++) four_multiplies(s);
  return (bench_nanoseconds() - start) / (4.0 * rounds);
}

static double time_multiply(tileemu_opcode opcode, tileemu_backend backend, plain_fn *function) {
  static subject s;
  te_machine_init(&s.machine, &(te_settings){.target = TILEEMU_DMR, .backend = backend}, &te_host_memory);
  s.opcode = opcode;
  s.function = function;
  te_amx_state *state = &s.machine.state.amx;
  uint64_t random = 1;
  state->config.palette = 1;
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    const tileemu_type type = tile < 6 ? te_ops[opcode].a_type : te_ops[opcode].b_type;
    state->config.rows[tile] = TE_TILE_ROWS;
    state->config.colsb[tile] = TE_ROW_BYTES;
    for (uint32_t i = 0; tile >= 4 && i < 8 * sizeof(te_tile) / te_types[type].bits; i++)
      te_element_set(type, (uint8_t *)&state->tiles[tile], i,
                     te_aimed_element(type, TE_AIM_ORDINARY, false, &random));
  }
  double best = time_rounds(&s, 1);
  const uint32_t rounds = (uint32_t)(5e5 / best) + 1;
  for (uint32_t attempt = 0; attempt < 40; attempt++) {
    const double spent = time_rounds(&s, rounds);
    if (spent < best) best = spent;
  }
  return best;
}

static void print_cell(tileemu_opcode opcode, tileemu_backend backend, plain_fn *function) {
  const double limit =
      bench_limit(backend == TILEEMU_BACKEND_REFERENCE ? te_backend_best() : backend, te_ops[opcode].a_type);
  const double spent = time_multiply(opcode, backend, function);
  printf("%12.0f %6.3f", spent, limit / spent);
}

static void print_peer(void *library, const char *prefix, tileemu_opcode opcode) {
  char name[64];
  snprintf(name, sizeof name, "%s_%s", prefix, te_ops[opcode].mnemonic);
  plain_fn *function = (plain_fn *)dlsym(library, name);
  if (function)
    print_cell(opcode, TILEEMU_BACKEND_REFERENCE, function);
  else
    printf("%19s", "-");
}

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 2;
  if (te_backend_best() == TILEEMU_BACKEND_REFERENCE)
    return puts("skipped: this CPU has no vector FMA to measure against") < 0;
  printf("ns for a full multiply, and its share of the backend's limit, or else of the best one's\n%14s", "");
  for (uint32_t backend = TE_BACKEND_COUNT - 1; backend != TILEEMU_BACKEND_AUTO; backend--)
    if (te_backend_available((tileemu_backend)backend)) printf("%19s", te_backend_names.name(backend));
  printf("%19s%19s\n", "plain C", "LLVM scalarizer");
  for (uint32_t id = 0; id < TILEEMU_OP_DPAS; id++) {
    if (te_ops[id].math == TE_MATH_NONE) continue;
    printf("%-14s", te_ops[id].mnemonic);
    for (uint32_t backend = TE_BACKEND_COUNT - 1; backend != TILEEMU_BACKEND_AUTO; backend--)
      if (te_backend_available((tileemu_backend)backend))
        print_cell((tileemu_opcode)id, (tileemu_backend)backend, NULL);
    print_peer(library, "plain", (tileemu_opcode)id);
    print_peer(library, "scalarized", (tileemu_opcode)id);
    putchar('\n');
  }
  return 0;
}
