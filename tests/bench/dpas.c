/* Times whole Xe steps, validation included, on each fast backend. */
#include "bench/limit.h"
#include "core/xe/xe.h"
#include "num/backend.h"
#include "observe/monitor.h"
#include "text/names.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each set has its own A, B and C, so that the data-dependent paths are taken as often as in a real run. */
enum {
  SETS = 8,
  SET_BYTES = 1792,
  B_AT = 256,
  C_AT = 768,
  D_AT = 1280,
  ROUNDS = 64,
  REFILLS = 8,
  ATTEMPTS = 60
};

static te_machine machine;
static te_stats stats;
static tileemu_backend backend;

static double gaussian(void) {
  return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* A weight of attention, from a score with a deviation of 6 that is about 3 deviations below the largest. */
static double softmax(void) {
  return fmin(1, exp(6 * gaussian() - 18));
}

/* As where a tile's unused rows hold garbage. */
static double now_and_then_nan(void) {
  return drand48() < 1.0 / 64 ? NAN : gaussian();
}

static void fill(uint32_t offset, tileemu_type type, uint32_t bytes, double (*draw)(void), double scale) {
  for (uint32_t i = 0; i < bytes * 8 / te_types[type].bits; i++) {
    const double value = scale * draw();
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    te_element_set(type, machine.state.grf + offset, i,
                   te_types[type].type_class == TE_FLOAT ? te_convert(type, TILEEMU_F64, bits) : bits);
  }
}

/* Nanoseconds for one op, the best of several tries. */
static double time_ops(const te_op ops[SETS]) {
  double best = INFINITY;
  te_event event;
  for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
    const double start = bench_nanoseconds();
    for (uint32_t i = 0; i < ROUNDS * SETS; i++)
      if (!te_step(&machine, &ops[i % SETS], &event)) abort();
    best = fmin(best, (bench_nanoseconds() - start) / (ROUNDS * SETS));
  }
  return best;
}

static void start_machine(tileemu_numerics numerics, bool counted) {
  const te_settings settings = {
      .target = TILEEMU_BMG, .backend = backend, .numerics = numerics, .registers = TE_GRF_MAX};
  te_machine_init(&machine, &settings, &te_host_memory);
  static te_monitor monitor;
  static te_findings findings;
  if (counted)
    te_monitor_attach(&monitor, &machine, &(te_monitor_setup){.stats = &stats, .log.findings = &findings});
}

static double time_dpas(tileemu_type type, tileemu_numerics numerics, double (*draw_a)(void), bool counted) {
  const tileemu_type sum = te_types[type].type_class == TE_FLOAT ? TILEEMU_F32 : TILEEMU_S32;
  const uint32_t refills = numerics == TILEEMU_NUMERICS_EXACT ? REFILLS : 1;
  double total = 0;
  start_machine(numerics, counted);
  for (uint32_t refill = 0; refill < refills; refill++) {
    te_op ops[SETS];
    for (uint32_t set = 0, at = 0; set < SETS; set++, at += SET_BYTES) {
      fill(at, type, B_AT, draw_a, 1);
      fill(at + B_AT, type, C_AT - B_AT, gaussian, 1);
      fill(at + C_AT, sum, D_AT - C_AT, gaussian, draw_a == softmax ? 1 : 16); /* as after 256 products */
      ops[set] =
          (te_op){.opcode = TILEEMU_OP_DPAS,
                  .dpas = {{at + D_AT, sum}, {at + C_AT, sum}, {at + B_AT, type}, {at, type}, 8, 8, false}};
    }
    total += time_ops(ops);
  }
  return total / refills;
}

/* A DPAS is a quarter of a tile multiply. Exact sums need doubles, which is twice the FMAs. */
static double report_dpas(const char *name, tileemu_type type, tileemu_numerics numerics,
                          double (*draw_a)(void), double usual) {
  const double limit =
      type == TILEEMU_S8 ? bench_limit(backend, type) / 4 : bench_limit(backend, TILEEMU_F16) / 2;
  const double bare = time_dpas(type, numerics, draw_a, false),
               counted = time_dpas(type, numerics, draw_a, true);
  printf("  dpas.8x8 %-20s %7.1f ns, %.2f of the limit; with statistics %7.1f ns", name, bare, limit / bare,
         counted);
  if (usual > 0) printf("; %.2f times bf16 exact", bare / usual);
  putchar('\n');
  return bare;
}

static void report_load(const char *name, te_block_shape shape) {
  alignas(64) static uint8_t memory[32][512];
  te_op ops[SETS];
  for (uint32_t set = 0; set < SETS; set++)
    ops[set] = (te_op){
        .opcode = TILEEMU_OP_LOAD2D,
        .block = {{(uintptr_t)memory, 512, 32, 512}, shape, .x = (int32_t)(set * 512 / shape.element_bits)}};
  start_machine(TILEEMU_NUMERICS_DEFAULT, false);
  printf("  %-31s %5.1f ns\n", name, time_ops(ops));
}

static void report_backend(void) {
  printf("%s; floats are Gaussian, but for a softmax A\n", te_backend_names.name(backend));
  report_dpas("s8", TILEEMU_S8, TILEEMU_NUMERICS_EXACT, gaussian, 0);
  const double usual = report_dpas("bf16 exact", TILEEMU_BF16, TILEEMU_NUMERICS_EXACT, gaussian, 0);
  report_dpas("f16 exact", TILEEMU_F16, TILEEMU_NUMERICS_EXACT, gaussian, usual);
  report_dpas("bf16 exact, softmax", TILEEMU_BF16, TILEEMU_NUMERICS_EXACT, softmax, usual);
  report_dpas("bf16 exact, some NaNs", TILEEMU_BF16, TILEEMU_NUMERICS_EXACT, now_and_then_nan, usual);
  report_dpas("bf16 chain", TILEEMU_BF16, TILEEMU_NUMERICS_CHAIN, gaussian, usual);
  report_dpas("bf16 stage", TILEEMU_BF16, TILEEMU_NUMERICS_STAGE, gaussian, usual);
  report_dpas("bf16 stage, softmax", TILEEMU_BF16, TILEEMU_NUMERICS_STAGE, softmax, usual);
  report_dpas("bf16 wide", TILEEMU_BF16, TILEEMU_NUMERICS_WIDE, gaussian, usual);
  report_load("load2d.b16 8r16x1c", (te_block_shape){16, 16, 8, 1, false, false});
  report_load("load2d.b16.transform 32r16x2c", (te_block_shape){16, 16, 32, 2, true, false});
  report_load("load2d.b32.transpose 16r8x1c", (te_block_shape){32, 8, 16, 1, false, true});
}

int main(void) {
  if (te_backend_best() == TILEEMU_BACKEND_REFERENCE) puts("skipped: this host has no fast backend");
  for (backend = TE_BACKEND_COUNT - 1; backend > TILEEMU_BACKEND_REFERENCE; backend--)
    if (te_backend_available(backend)) report_backend();
  return 0;
}
