/* A client of release 0.1 with that release's declarations written out, as a compiled program has them. It
 * must link and pass with every later library, and may never change. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct machine machine;

typedef struct options {
  size_t size;
  uint32_t target, backend, numerics, rules, check, registers, flush, reserved;
} options;

typedef struct memory {
  size_t size;
  void *context;
  int (*read)(void *, uint64_t, void *, size_t);
  int (*write)(void *, uint64_t, const void *, size_t);
} memory;

typedef struct instruction {
  size_t size;
  uint32_t opcode, segment;
  int32_t displacement;
  uint8_t length, tile, a, b, zmm, row, row_register, base, index, scale, address32, reserved;
} instruction;

typedef struct cpu {
  size_t size;
  uint64_t registers[32], rip, fs_base, gs_base;
  uint8_t zmm[32][64];
} cpu;

typedef struct stats {
  size_t size;
  uint64_t instructions, faults, macs, bytes_loaded, bytes_stored, findings;
} stats;

const char *tileemu_mnemonic(uint32_t opcode);
const char *tileemu_target_name(uint32_t target);
uint32_t tileemu_set_option(options *o, const char *option, const char *name);
uint32_t tileemu_create(const options *o, machine **m);
void tileemu_destroy(machine *m);
uint32_t tileemu_set_memory(machine *m, const memory *guest);
uint32_t tileemu_set_location(machine *m, const char *file, uint32_t line);
const char *tileemu_fault_message(machine *m);
uint32_t tileemu_ldtilecfg(machine *m, const void *config);
uint32_t tileemu_tilezero(machine *m, uint32_t tile);
uint32_t tileemu_tileloadd(machine *m, uint32_t tile, const void *base, int64_t stride);
uint32_t tileemu_multiply(machine *m, uint32_t opcode, uint32_t c, uint32_t a, uint32_t b);
uint32_t tileemu_transfer(machine *m, uint32_t opcode, uint32_t tile, uint64_t address, int64_t stride);
uint32_t tileemu_check_tile(uint32_t rows, uint32_t columns, uint32_t type, const char **reason);
uint32_t tileemu_decode(const uint8_t *bytes, size_t size, instruction *decoded);
uint32_t tileemu_execute(machine *m, const uint8_t *bytes, size_t size, cpu *state);
uint32_t tileemu_get_stats(const machine *m, stats *counts);
uint64_t tileemu_count(const machine *m, uint32_t opcode);
const char *tileemu_report(machine *m, uint32_t kind);

static int failures;

#define CHECK(condition) (void)((condition) || (failures++, printf("line %d: %s\n", __LINE__, #condition)))

static int refuse_read(void *context, uint64_t address, void *into, size_t size) {
  (void)context, (void)address, (void)into, (void)size;
  return 1;
}

static int keep_write(void *context, uint64_t address, const void *from, size_t size) {
  if (address != 0x1000 || size != 4) return 1;
  memcpy(context, from, size);
  return 0;
}

int main(void) {
  options o = {.size = sizeof o};
  machine *m;
  CHECK(tileemu_set_option(&o, "target", "dmr") == 0 && o.target == 3);
  CHECK(strcmp(tileemu_target_name(5), "bmg") == 0 && strcmp(tileemu_mnemonic(64), "dpas") == 0);
  if (tileemu_create(&o, &m) != 0) return 1;

  const uint8_t config[64] = {1, [16] = 4, [18] = 4, [20] = 4, [48] = 1, [49] = 1, [50] = 1};
  const int8_t factor[4] = {1, -2, 3, -4};
  tileemu_set_location(m, "old.c", 9);
  CHECK(tileemu_tilezero(m, 0) == 1 && strncmp(tileemu_fault_message(m), "old.c:9:", 8) == 0);
  CHECK(tileemu_ldtilecfg(m, config) == 0);
  CHECK(tileemu_tileloadd(m, 1, factor, 4) == 0 && tileemu_tileloadd(m, 2, factor, 4) == 0);
  CHECK(tileemu_multiply(m, 9, 0, 1, 2) == 0);
  CHECK(tileemu_check_tile(16, 33, 9, NULL) == 4);

  int32_t stored = 0;
  CHECK(tileemu_set_memory(m, &(memory){sizeof(memory), &stored, refuse_read, keep_write}) == 0);
  CHECK(tileemu_transfer(m, 8, 0, 0x1000, 4) == 0 && stored == 30);
  CHECK(tileemu_transfer(m, 4, 1, 0x1000, 4) == 3);

  instruction in = {.size = sizeof in};
  CHECK(tileemu_decode((const uint8_t[]){0xC4, 0xE2, 0x7B, 0x4B, 0x4C, 0x88, 0x40}, 7, &in) == 0);
  CHECK(in.opcode == 4 && in.length == 7 && in.tile == 1 && in.index == 1 && in.scale == 4 &&
        in.displacement == 64);
  cpu state = {.size = sizeof state, .rip = 100};
  CHECK(tileemu_execute(m, (const uint8_t[]){0x62, 0xF2, 0x65, 0x48, 0x4A, 0xC8}, 6, &state) == 0);
  CHECK(state.rip == 106 && state.zmm[1][0] == 30);

  stats counts = {.size = sizeof counts};
  CHECK(tileemu_get_stats(m, &counts) == 0 && tileemu_count(m, 4) == 2);
  CHECK(counts.instructions == 6 && counts.faults == 2 && counts.macs == 4 && counts.bytes_loaded == 8 &&
        counts.bytes_stored == 4);
  CHECK(strstr(tileemu_report(m, 2), "\"by_mnemonic\""));
  tileemu_destroy(m);
  return failures != 0;
}
