/* Times whole Xe steps, validation included, against the core's peak of 256 vector multiplies. */
#include "bench/peak.h"
#include "core/xe/xe.h"
#include "num/backend.h"
#include "observe/monitor.h"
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
  REFILLS = 16,
  ATTEMPTS = 150
};

static te_machine machine;
static te_stats stats;

static double gaussian(void) {
  return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static void fill(uint32_t offset, tileemu_type type, uint32_t bytes, double scale) {
  for (uint32_t i = 0; i < bytes * 8 / te_types[type].bits; i++) {
    const double value = scale * gaussian();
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
  const te_settings settings = {.target = TILEEMU_BMG, .numerics = numerics, .registers = TE_GRF_MAX};
  te_machine_init(&machine, &settings, &te_host_memory);
  static te_monitor monitor;
  static te_findings findings;
  if (counted)
    te_monitor_attach(&monitor, &machine, &(te_monitor_setup){.stats = &stats, .log.findings = &findings});
}

static double time_dpas(tileemu_type type, tileemu_numerics numerics, bool counted) {
  const tileemu_type sum = te_types[type].type_class == TE_FLOAT ? TILEEMU_F32 : TILEEMU_S32;
  const uint32_t refills = numerics == TILEEMU_NUMERICS_EXACT ? REFILLS : 1;
  double total = 0;
  start_machine(numerics, counted);
  for (uint32_t refill = 0; refill < refills; refill++) {
    te_op ops[SETS];
    for (uint32_t set = 0, at = 0; set < SETS; set++, at += SET_BYTES) {
      fill(at, type, C_AT, 1);
      fill(at + C_AT, sum, D_AT - C_AT, 16); /* as after 256 products */
      ops[set] =
          (te_op){.opcode = TILEEMU_OP_DPAS,
                  .dpas = {{at + D_AT, sum}, {at + C_AT, sum}, {at + B_AT, type}, {at, type}, 8, 8, false}};
    }
    total += time_ops(ops);
  }
  return total / refills;
}

static void report_dpas(const char *name, tileemu_type type, tileemu_numerics numerics, double peak) {
  const double bare = time_dpas(type, numerics, false), counted = time_dpas(type, numerics, true);
  printf("dpas.8x8 %-19s %7.1f ns  %.2f of peak; with statistics %7.1f ns  %.2f\n", name, bare, peak / bare,
         counted, peak / counted);
}

static void report_load(const char *name, te_block_shape shape) {
  alignas(64) static uint8_t memory[32][512];
  te_op ops[SETS];
  for (uint32_t set = 0; set < SETS; set++)
    ops[set] = (te_op){
        .opcode = TILEEMU_OP_LOAD2D,
        .block = {{(uintptr_t)memory, 512, 32, 512}, shape, .x = (int32_t)(set * 512 / shape.element_bits)}};
  start_machine(TILEEMU_NUMERICS_DEFAULT, false);
  printf("%-30s %5.1f ns\n", name, time_ops(ops));
}

int main(void) {
  if (te_backend_best() == TILEEMU_BACKEND_REFERENCE) {
    puts("skipped: this host has no fast backend");
    return 0;
  }
  const double peak = bench_peak() / 4;
  printf("peak: %.1f ns for 256 vector multiplies; floats are Gaussian\n", peak);
  report_dpas("s8", TILEEMU_S8, TILEEMU_NUMERICS_EXACT, peak);
  report_dpas("bf16 exact", TILEEMU_BF16, TILEEMU_NUMERICS_EXACT, peak);
  report_dpas("f16 exact", TILEEMU_F16, TILEEMU_NUMERICS_EXACT, peak);
  report_dpas("bf16 chain", TILEEMU_BF16, TILEEMU_NUMERICS_CHAIN, peak);
  report_dpas("bf16 stage", TILEEMU_BF16, TILEEMU_NUMERICS_STAGE, peak);
  report_dpas("bf16 wide", TILEEMU_BF16, TILEEMU_NUMERICS_WIDE, peak);
  report_load("load2d.b16 8r16x1c", (te_block_shape){16, 16, 8, 1, false, false});
  report_load("load2d.b16.transform 32r16x2c", (te_block_shape){16, 16, 32, 2, true, false});
  report_load("load2d.b32.transpose 16r8x1c", (te_block_shape){32, 8, 16, 1, false, true});
  return 0;
}
