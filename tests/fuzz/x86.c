/* Fuzzes the x86 decoder: what it decodes must encode to the same instruction, and run without harm. */
#include "fuzz/fuzz.h"
#include <stdlib.h>
#include <string.h>
#include <tileemu/tileemu.h>

static int read_guest(void *context, uint64_t address, void *into, size_t size) {
  (void)context;
  if (address & 0x8000) return 1;
  const uint8_t config[64] = {1, [16] = 64, [18] = 64, [20] = 64, [48] = 16, [49] = 16, [50] = 16};
  memcpy(into, config, size);
  return 0;
}

static int write_guest(void *context, uint64_t address, const void *from, size_t size) {
  (void)context, (void)from, (void)size;
  return (address & 0x8000) != 0;
}

static void check_round_trip(const tileemu_instruction *decoded) {
  tileemu_instruction again = {.size = sizeof again};
  uint8_t first[15], second[15];
  size_t length, second_length;
  if (tileemu_encode(decoded, first, &length) != TILEEMU_OK || length > decoded->length ||
      tileemu_decode(first, length, &again) != TILEEMU_OK || again.opcode != decoded->opcode ||
      again.displacement != decoded->displacement ||
      tileemu_encode(&again, second, &second_length) != TILEEMU_OK || second_length != length ||
      memcmp(first, second, length) != 0)
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static tileemu_machine *machine;
  if (!machine) {
    tileemu_create(&(tileemu_options){.size = sizeof(tileemu_options), .target = TILEEMU_DMR}, &machine);
    tileemu_set_memory(machine, &(tileemu_memory){sizeof(tileemu_memory), NULL, read_guest, write_guest});
  }
  tileemu_transfer(machine, TILEEMU_OP_LDTILECFG, 0, 0, 0);
  tileemu_cpu cpu = {.size = sizeof cpu, .registers = {0, 64, 0x7F00, UINT64_MAX, 1 << 20}};
  for (size_t at = 0; at < size;) {
    tileemu_instruction decoded = {.size = sizeof decoded};
    const tileemu_status status = tileemu_decode(data + at, size - at, &decoded);
    if (status != TILEEMU_OK && status != TILEEMU_FAULT_UD) break;
    if (decoded.length == 0 || decoded.length > 15 || decoded.length > size - at) abort();
    if (status == TILEEMU_OK) check_round_trip(&decoded);
    if (tileemu_execute(machine, data + at, size - at, &cpu) != TILEEMU_OK &&
        !*tileemu_fault_message(machine))
      abort();
    at += decoded.length;
  }
  return 0;
}
