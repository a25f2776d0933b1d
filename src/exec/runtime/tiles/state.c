/* A thread's tile state at its start, and across signals and clones, by the rules of Linux's
 * Documentation/arch/x86/xstate.rst. */
#include "exec/runtime/tiles/state.h"
#include "core/amx/amx.h"
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/gdb.h"
#include <string.h>

enum {
  SOFTWARE_BYTES = 464,
  HEADER = 512,
  AFTER_HEADER = 576,
  X87_AND_SSE = 3, /* all that an area without the magic number holds */
  FIRST_MAGIC = 0x46505853,
  END_MAGIC = 0x46505845
};

/* Linux's description of the area, in the bytes that FXSAVE leaves to software. */
typedef struct software_bytes {
  uint32_t magic, extended_size;
  uint64_t features;
  uint32_t size;
} software_bytes;

_Static_assert(offsetof(te_saved_tiles, end_magic) == TE_XSAVE_BYTES, "the standard XSAVE layout");

/* Tells the machine and the monitor of state that was set from outside. */
static void state_changed(te_exec_thread *thread) {
  te_machine_state_changed(&thread->machine);
  te_monitor_wrote(&thread->watch.monitor, TE_SPACE_CONFIG, 0, NULL, 0);
  if (thread->tiles.sink.put) te_channel_publish(&thread->tiles);
}

static void set_config(te_exec_thread *thread, const uint8_t config[TE_CONFIG_BYTES], te_site site) {
  te_amx_restore_config(&thread->machine, config);
  thread->machine.state.amx.config_site = site;
  state_changed(thread);
}

static void unconfigure(te_exec_thread *thread) {
  set_config(thread, (const uint8_t[TE_CONFIG_BYTES]){0}, 0);
}

void te_tiles_start(te_exec_thread *thread) {
  te_thread_tiles *tiles = &thread->tiles;
  te_machine *machine = &thread->machine;
  te_channel_claim(tiles);
  te_machine_init(machine, &te_runtime.options.settings,
                  te_runtime.options.gdb ? &te_gdb_memory : &te_program_memory);
  machine->gate = te_runtime.options.xcr0_off ? TE_AMX_XCR0_OFF : TE_AMX_XFD_ARMED;
  te_watch_thread(thread);
  machine->state.amx.config_site = tiles->inherited_site;
  /* A fault in untouched memory starts the step again. The checker and the recorder must not see it twice,
   * and gdb must not see the fault. */
  if (te_monitor_only_counts(&thread->watch.monitor) && !te_runtime.options.gdb)
    machine->memory = te_untouched_memory;
  if (tiles->inherited[0]) set_config(thread, tiles->inherited, tiles->inherited_site);
  tiles->started = true;
}

void te_tiles_inherit(te_exec_thread *child, const te_exec_thread *parent) {
  if (parent->tiles.started) {
    te_config_encode(&parent->machine.state.amx.config, child->tiles.inherited);
    child->tiles.inherited_site = parent->machine.state.amx.config_site;
  } else {
    memcpy(child->tiles.inherited, parent->tiles.inherited, TE_CONFIG_BYTES);
    child->tiles.inherited_site = parent->tiles.inherited_site;
  }
}

bool te_tiles_configured(const te_exec_thread *thread) {
  return (thread->tiles.started ? thread->machine.state.amx.config.palette : thread->tiles.inherited[0]) != 0;
}

static uint64_t features_in_use(const uint8_t *area) {
  uint64_t features;
  memcpy(&features, area + HEADER, sizeof features);
  return features;
}

static void set_features_in_use(uint8_t *area, uint64_t features) {
  memcpy(area + HEADER, &features, sizeof features);
}

static software_bytes description_of(const uint8_t *kernel_area) {
  software_bytes description;
  memcpy(&description, kernel_area + SOFTWARE_BYTES, sizeof description);
  if (description.magic != FIRST_MAGIC)
    description = (software_bytes){.features = X87_AND_SSE, .size = HEADER};
  description.size = te_at_most(description.size, TE_XSAVE_TILE_CONFIG);
  return description;
}

void te_tiles_save(te_exec_thread *thread, te_saved_tiles *saved, ucontext_t *context) {
  if (!thread->tiles.started) te_tiles_start(thread);
  const te_amx_state *state = &thread->machine.state.amx;
  const uint8_t *area = saved->kernel_area = context->uc_mcontext.fpregs;
  const software_bytes host = description_of(area);
  const software_bytes shown = {FIRST_MAGIC, TE_XSAVE_BYTES + sizeof saved->end_magic,
                                host.features | TE_XCR0_TILES, TE_XSAVE_BYTES};
  memcpy(saved->host, area, host.size);
  memset(saved->host + host.size, 0, sizeof saved->host - host.size);
  memcpy(saved->host + SOFTWARE_BYTES, &shown, sizeof shown);
  set_features_in_use(saved->host, features_in_use(saved->host) | TE_XCR0_TILES);
  te_config_encode(&state->config, saved->config);
  memcpy(saved->tiles, state->tiles, sizeof saved->tiles);
  saved->end_magic = END_MAGIC;
  saved->config_site = state->config_site;
  context->uc_mcontext.fpregs = (fpregset_t)saved->host;
  unconfigure(thread);
}

static void return_host_state(const te_saved_tiles *saved, ucontext_t *context) {
  uint8_t *area = saved->kernel_area;
  const uint32_t size = description_of(area).size;
  context->uc_mcontext.fpregs = saved->kernel_area;
  memcpy(area, saved->host, SOFTWARE_BYTES);
  if (size < AFTER_HEADER) return;
  set_features_in_use(area, (features_in_use(saved->host) & ~TE_XCR0_TILES) |
                                (features_in_use(area) & TE_XCR0_TILES));
  memcpy(area + AFTER_HEADER, saved->host + AFTER_HEADER, size - AFTER_HEADER);
}

void te_tiles_restore(te_exec_thread *thread, const te_saved_tiles *saved, ucontext_t *context) {
  if (saved) return_host_state(saved, context);
  if (!saved && !te_tiles_configured(thread)) return;
  if (!thread->tiles.started) te_tiles_start(thread);
  const uint64_t features = saved ? features_in_use(saved->host) : 0;
  if (!saved || !(features & TE_XCR0(TILE_CONFIG))) {
    unconfigure(thread);
    return;
  }
  te_tile *tiles = thread->machine.state.amx.tiles;
  if (features & TE_XCR0(TILE_DATA))
    memcpy(tiles, saved->tiles, sizeof saved->tiles);
  else
    memset(tiles, 0, sizeof saved->tiles);
  set_config(thread, saved->config, saved->config_site);
}
