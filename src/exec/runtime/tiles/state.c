/* A thread's tile state at its start, and across clones, XSAVE and XRSTOR, by the rules of Linux's
 * Documentation/arch/x86/xstate.rst. */
#include "exec/runtime/tiles/state.h"
#include "core/amx/amx.h"
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/tiles/host.h"
#include <string.h>

/* Tells the machine and the monitor of state that was set from outside. */
static void state_changed(te_exec_thread *thread) {
  te_machine_state_changed(&thread->machine);
  if (te_runtime.host_has_amx) te_host_tiles_mirror(thread);
  te_monitor_wrote(&thread->watch.monitor, TE_SPACE_CONFIG, 0, NULL, 0);
  if (thread->tiles.sink.put) te_channel_publish(&thread->tiles);
}

static void set_config(te_exec_thread *thread, const uint8_t config[TE_CONFIG_BYTES], te_site site) {
  te_amx_restore_config(&thread->machine, config);
  thread->machine.state.amx.config_site = site;
  state_changed(thread);
}

void te_tiles_start(te_exec_thread *thread) {
  te_thread_tiles *tiles = &thread->tiles;
  te_machine *machine = &thread->machine;
  te_channel_claim(tiles);
  te_settings settings = te_runtime.options.settings;
  settings.target = te_tile_target(settings.target, &te_runtime.options.changes);
  te_machine_init(machine, &settings, &te_program_memory);
  machine->gate = te_runtime.options.xcr0_off ? TE_AMX_XCR0_OFF : TE_AMX_XFD_ARMED;
  te_watch_thread(thread);
  const te_profiler profiler = te_channel_profiler(tiles);
  te_monitor_profile(&thread->watch.monitor, machine, &profiler);
  machine->state.amx.config_site = tiles->inherited_site;
  /* A fault in untouched memory starts the step again. The checker and the recorder must not see it twice,
   * nor a breakpoint of gdb's. */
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

bool te_tiles_have_data(const te_exec_thread *thread) {
  return thread->tiles.started && thread->machine.gate == TE_AMX_ENABLED;
}

te_site te_tiles_config_site(const te_exec_thread *thread) {
  return thread->tiles.started ? thread->machine.state.amx.config_site : thread->tiles.inherited_site;
}

void te_tiles_get(te_exec_thread *thread, uint8_t config[TE_CONFIG_BYTES], te_tile *tiles) {
  const te_amx_state *state = &thread->machine.state.amx;
  if (!thread->tiles.started) {
    memcpy(config, thread->tiles.inherited, TE_CONFIG_BYTES);
    if (tiles) memset(tiles, 0, sizeof state->tiles);
    return;
  }
  if (te_runtime.host_has_amx) te_host_tiles_adopt(thread);
  te_machine_settle(&thread->machine);
  te_config_encode(&state->config, config);
  if (tiles)
    memcpy(tiles, thread->tiles.has_loose_data ? thread->loose_data : state->tiles, sizeof state->tiles);
}

/* The machine has only what lies within the configured shapes, so without a configuration the data is kept
 * apart. */
void te_tiles_set(te_exec_thread *thread, const uint8_t *config, const te_tile *tiles, te_site config_site) {
  te_amx_state *state = &thread->machine.state.amx;
  uint8_t kept[TE_CONFIG_BYTES];
  const bool changes_machine = te_tiles_configured(thread) || (config && config[0]);
  if (changes_machine && !thread->tiles.started) te_tiles_start(thread);
  if (!tiles && thread->tiles.has_loose_data) tiles = thread->loose_data;
  if (changes_machine) {
    te_machine_settle(&thread->machine);
    if (!config) te_config_encode(&state->config, kept);
    if (tiles) memcpy(state->tiles, tiles, sizeof state->tiles);
    set_config(thread, config ? config : kept, config ? config_site : state->config_site);
  }
  thread->tiles.has_loose_data = tiles && te_tiles_have_data(thread) && !te_tiles_configured(thread);
  if (thread->tiles.has_loose_data) memmove(thread->loose_data, tiles, sizeof state->tiles);
}
