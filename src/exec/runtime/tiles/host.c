/* Keeps the machine's tile configuration in step with the CPU's own. */
#include "exec/runtime/tiles/host.h"
#include "core/amx/amx.h"
#include "exec/runtime/channel/channel.h"
#include <string.h>

/* The CPU's copy is marked with a start_row that programs do not load, so that loading the same shapes again
 * shows too. */
enum { PALETTE_AT = 0, START_ROW_AT = 1, MARK = TE_TILE_ROWS - 1 };

static void store_real(uint8_t config[TE_CONFIG_BYTES]) {
  __asm__ volatile(".byte 0xC4, 0xE2, 0x79, 0x49, 0x00" : : "a"(config) : "memory"); /* sttilecfg [rax] */
}

static void load_real(const uint8_t config[TE_CONFIG_BYTES]) {
  __asm__ volatile(".byte 0xC4, 0xE2, 0x78, 0x49, 0x00" : : "a"(config) : "memory"); /* ldtilecfg [rax] */
}

static void encode_marked(const te_exec_thread *thread, uint8_t config[TE_CONFIG_BYTES]) {
  te_config_encode(&thread->machine.state.amx.config, config);
  if (config[PALETTE_AT]) config[START_ROW_AT] = MARK;
}

void te_host_tiles_mirror(const te_exec_thread *thread) {
  uint8_t config[TE_CONFIG_BYTES];
  encode_marked(thread, config);
  load_real(config);
}

void te_host_tiles_adopt(te_exec_thread *thread) {
  uint8_t real[TE_CONFIG_BYTES] = {0}, expected[TE_CONFIG_BYTES];
  store_real(real);
  encode_marked(thread, expected);
  if (memcmp(real, expected, sizeof real) == 0) return;
  if (real[START_ROW_AT] == MARK) real[START_ROW_AT] = 0; /* the program has reloaded what it stored */
  const te_op op = {.opcode = real[PALETTE_AT] ? TILEEMU_OP_LDTILECFG : TILEEMU_OP_TILERELEASE,
                    .amx.address = te_address(real)};
  te_event event;
  if (te_step(&thread->machine, &op, &event))
    thread->tiles.slot->counters[te_channel_counter(0, false)].instructions++;
  te_host_tiles_mirror(thread);
}
