/* Follows who set the tile configuration: another module, or another thread through a shared buffer. */
#include "base/hash.h"
#include "observe/check/parts.h"
#include <stdatomic.h>

#define LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)

static te_config_load *loads_of(te_config_loads *loads, uint64_t address) {
  return loads->items[te_hash(0, address) % TE_CONFIG_LOAD_SETS];
}

static void publish_load(te_checker *checker, uint64_t address, uint64_t digest) {
  te_config_load *load =
      &loads_of(checker->host->config_loads, address)[checker->thread % TE_CONFIG_LOAD_WAYS];
  if (LOAD(load->address) == address && LOAD(load->digest) == digest && LOAD(load->thread) == checker->thread)
    return; /* a write would make the threads fight over the cache line */
  STORE(load->address, address);
  STORE(load->digest, digest);
  STORE(load->thread, checker->thread);
}

/* Threads may share a buffer, and rewrite it under a lock. It takes a fault to show that they race. */
static void check_race(te_checker *checker, te_site site, uint64_t address, uint64_t digest,
                       const te_fault *fault) {
  if (!checker->host->config_loads) return;
  te_finding finding = {TE_FINDING_CONFIG_RACE, site, .config_race = {address, *fault, checker->thread, {0}}};
  te_config_load *loads = loads_of(checker->host->config_loads, address);
  uint32_t others = 0;
  bool contents_differ = false;
  for (uint32_t way = 0; way < TE_CONFIG_LOAD_WAYS; way++) {
    const uint32_t thread = LOAD(loads[way].thread);
    if (LOAD(loads[way].address) != address || thread == 0) continue;
    contents_differ |= LOAD(loads[way].digest) != digest;
    if (thread != checker->thread && others < TE_RACING_THREADS)
      finding.config_race.others[others++] = thread;
  }
  if (others && contents_differ) te_log_finding(&checker->log, &finding);
}

static bool is_displaced(const te_config_state *config, const te_config_claim *claim) {
  return claim->held && claim->module != config->module &&
         (!config->from_memory || claim->digest != config->digest);
}

static void update_contested(te_config_state *config) {
  config->contested = false;
  for (uint32_t i = 0; i < TE_CONFIG_CLAIMS; i++)
    config->contested |= is_displaced(config, &config->claims[i]);
}

/* The module's claim, or else a free one, or else the last. */
static te_config_claim *claim_for(te_config_state *config, uint64_t module) {
  te_config_claim *spare = &config->claims[TE_CONFIG_CLAIMS - 1];
  for (uint32_t i = 0; i < TE_CONFIG_CLAIMS; i++) {
    if (!config->claims[i].held)
      spare = &config->claims[i];
    else if (config->claims[i].module == module)
      return &config->claims[i];
  }
  return spare;
}

static void note_change(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_check_host *host = checker->host;
  te_config_state *config = &checker->state.amx.config;
  config->site = event->op->site;
  config->from_memory = event->op->opcode == TILEEMU_OP_LDTILECFG;
  if (config->from_memory) {
    config->address = event->op->amx.address;
    config->digest = te_row_digest(event->config);
    if (host->config_loads) publish_load(checker, config->address, config->digest);
  }
  if (!host->module_of) return;
  config->module = host->module_of(host->context, config->site);
  *claim_for(config, config->module) =
      (te_config_claim){machine->state.amx.config.palette != 0, config->module, config->digest, config->site};
  update_contested(config);
}

/* A module may leave the configuration to a helper. It is wrong only to load one's own and run under another.
 */
static void check_foreign(te_checker *checker, const te_machine *machine, const te_op *op) {
  te_config_state *config = &checker->state.amx.config;
  const uint64_t module = checker->host->module_of(checker->host->context, op->site);
  te_config_claim *claim = claim_for(config, module);
  if (claim->module != module || !is_displaced(config, claim)) return;
  te_log_finding(&checker->log, &(te_finding){TE_FINDING_FOREIGN_CONFIG, op->site, config->site, claim->site,
                                              .foreign_config.released = !machine->state.amx.config.palette});
  claim->held = false;
  update_contested(config);
}

static bool blames_config(te_rule rule) {
  return rule == TE_RULE_UNCONFIGURED || rule == TE_RULE_TILE_EMPTY || rule == TE_RULE_TILE_WIDTH ||
         rule == TE_RULE_SHAPE_ROWS || rule == TE_RULE_SHAPE_COLUMNS || rule == TE_RULE_SHAPE_DEPTH;
}

void te_check_config(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  const te_config_state *config = &checker->state.amx.config;
  if (op->opcode == TILEEMU_OP_LDTILECFG || op->opcode == TILEEMU_OP_TILERELEASE) {
    if (event->fault.kind == TILEEMU_OK) note_change(checker, machine, event);
    if (event->fault.kind == TILEEMU_FAULT_GP)
      check_race(checker, op->site, op->amx.address, te_row_digest(event->config), &event->fault);
  } else if (op->opcode != TILEEMU_OP_STTILECFG) {
    if (config->contested) check_foreign(checker, machine, op);
    if (event->fault.kind == TILEEMU_FAULT_UD && config->from_memory && blames_config(event->fault.rule))
      check_race(checker, config->site, config->address, config->digest, &event->fault);
  }
}
