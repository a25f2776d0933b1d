/* The API: names, and the life of a machine. */
#include "api/handle.h"
#include "config.h"
#include "num/backend.h"
#include "text/names.h"
#include <stdlib.h>
#include <string.h>

const char *tileemu_version(void) {
  return PACKAGE_VERSION;
}

const char *tileemu_status_name(tileemu_status status) {
  static const char *const names[] = {[TILEEMU_OK] = "ok",
                                      [TILEEMU_ERROR_ARGUMENT] = "wrong argument",
                                      [TILEEMU_ERROR_MEMORY] = "out of memory",
                                      [TILEEMU_ERROR_UNSUPPORTED] = "not supported",
                                      [TILEEMU_ERROR_TRUNCATED] = "cut short",
                                      [TILEEMU_ERROR_TRACE] = "bad trace",
                                      [TILEEMU_ERROR_EXPECTATION] = "failed expectation",
                                      [TILEEMU_ERROR_FINDING] = "finding",
                                      [TILEEMU_END] = "end"};
  const bool listed = (uint32_t)status < sizeof names / sizeof *names && names[status];
  return listed ? names[status] : te_fault_title(status);
}

const char *tileemu_target_name(tileemu_target target) {
  return (uint32_t)target < TE_TARGET_COUNT ? te_targets[target].name : NULL;
}

const char *tileemu_mnemonic(tileemu_opcode opcode) {
  return te_opcode_valid((uint32_t)opcode) ? te_ops[opcode].mnemonic : NULL;
}

static size_t size_of(const void *prefixed) {
  return prefixed ? *(const size_t *)prefixed : 0;
}

bool te_api_take(void *own, size_t own_size, size_t first_size, const void *given) {
  const size_t size = size_of(given);
  if (!given || size < first_size) return false;
  for (size_t i = own_size; i < size; i++)
    if (((const uint8_t *)given)[i]) return false;
  memset(own, 0, own_size);
  memcpy(own, given, size < own_size ? size : own_size);
  return true;
}

bool te_api_give(void *wanted, const void *own, size_t own_size, size_t first_size) {
  const size_t size = size_of(wanted);
  if (!wanted || size < first_size) return false;
  memset(wanted, 0, size);
  memcpy(wanted, own, size < own_size ? size : own_size);
  memcpy(wanted, &size, sizeof size);
  return true;
}

tileemu_status tileemu_set_option(tileemu_options *options, const char *option, const char *name) {
  const te_vocabulary *const vocabularies[] = {&te_target_names, &te_backend_names, &te_numerics_names,
                                               &te_rules_names};
  const te_vocabulary *vocabulary = NULL;
  for (size_t i = 0; option && i < sizeof vocabularies / sizeof(const te_vocabulary *); i++)
    if (strcmp(option, vocabularies[i]->what) == 0) vocabulary = vocabularies[i];
  uint32_t value;
  if (!options || !name || !vocabulary || !te_name_find(vocabulary, name, strlen(name), &value))
    return TILEEMU_ERROR_ARGUMENT;
  if (vocabulary == &te_target_names)
    options->target = (tileemu_target)value;
  else if (vocabulary == &te_backend_names)
    options->backend = (tileemu_backend)value;
  else if (vocabulary == &te_numerics_names)
    options->numerics = (tileemu_numerics)value;
  else
    options->rules = (tileemu_rules)value;
  return TILEEMU_OK;
}

static bool valid_options(const tileemu_options *o) {
  return (uint32_t)o->target < te_target_names.count && (uint32_t)o->backend < te_backend_names.count &&
         (uint32_t)o->numerics < te_numerics_names.count && (uint32_t)o->rules < te_rules_names.count &&
         te_numerics_suit(o->numerics, o->target) &&
         (o->registers == 0 || o->registers == TE_GRF_MAX / 2 || o->registers == TE_GRF_MAX) &&
         !(o->flush & ~(uint32_t)TE_FLUSH_ALL) && o->reserved == 0;
}

static bool start_xe(tileemu_machine *machine) {
  machine->local = calloc(1, te_targets[machine->machine.settings.target].xe->local_bytes);
  return machine->local && tileemu_xe_set_local_memory(machine, NULL, 0) == TILEEMU_OK;
}

tileemu_status tileemu_create(const tileemu_options *options, tileemu_machine **machine) {
  tileemu_options own = {0};
  if (!machine) return TILEEMU_ERROR_ARGUMENT;
  *machine = NULL;
  if (options && (!te_api_take(&own, sizeof own, TE_SIZE_THROUGH(tileemu_options, reserved), options) ||
                  !valid_options(&own)))
    return TILEEMU_ERROR_ARGUMENT;
  if (!te_backend_available(own.backend)) return TILEEMU_ERROR_UNSUPPORTED;
  tileemu_machine *m = aligned_alloc(alignof(tileemu_machine), sizeof *m);
  if (!m) return TILEEMU_ERROR_MEMORY;
  memset(m, 0, sizeof *m);
  const te_settings settings = {own.target, own.backend, own.numerics, own.rules, own.registers, own.flush};
  te_machine_init(&m->machine, &settings, &te_host_memory);
  static const te_check_host knows_nothing;
  te_results_init(&m->results, NULL);
  te_monitor_attach(&m->monitor, &m->machine,
                    &(te_monitor_setup){.stats = &m->results.stats,
                                        .log = te_results_log(&m->results),
                                        .check = own.check ? &knows_nothing : NULL});
  if (te_target_has(m->machine.target, TE_FEATURE_XE) && !start_xe(m)) {
    tileemu_destroy(m);
    return TILEEMU_ERROR_MEMORY;
  }
  *machine = m;
  return TILEEMU_OK;
}

void tileemu_destroy(tileemu_machine *machine) {
  if (!machine) return;
  te_results_free(&machine->results);
  free(machine->local);
  free(machine->text.bytes);
  free(machine);
}

static uint8_t *map_nothing(void *context, const te_footprint *footprint, te_access access) {
  (void)context;
  (void)footprint;
  (void)access;
  return NULL;
}

static bool read_guest(void *context, uint64_t address, void *into, uint32_t size) {
  const tileemu_memory *guest = context;
  return guest->read(guest->context, address, into, size) == 0;
}

static bool write_guest(void *context, uint64_t address, const void *from, uint32_t size) {
  const tileemu_memory *guest = context;
  return guest->write(guest->context, address, from, size) == 0;
}

tileemu_status tileemu_set_memory(tileemu_machine *machine, const tileemu_memory *memory) {
  tileemu_memory own = {0};
  if (!machine ||
      (memory && (!te_api_take(&own, sizeof own, TE_SIZE_THROUGH(tileemu_memory, write), memory) ||
                  !own.read || !own.write)))
    return TILEEMU_ERROR_ARGUMENT;
  te_memory chosen = memory ? (te_memory){.context = &machine->guest,
                                          .map = map_nothing,
                                          .read = read_guest,
                                          .write = write_guest}
                            : te_host_memory;
  chosen.local = machine->machine.memory.local;
  chosen.local_size = machine->machine.memory.local_size;
  machine->guest = own;
  machine->machine.memory = chosen;
  return TILEEMU_OK;
}

tileemu_status tileemu_set_location(tileemu_machine *machine, const char *file, uint32_t line) {
  if (!machine || !file) return TILEEMU_ERROR_ARGUMENT;
  machine->site = te_sites_intern(&machine->results.sites, (te_location){file, "", line});
  return machine->site ? TILEEMU_OK : TILEEMU_ERROR_MEMORY;
}

tileemu_status te_api_step(tileemu_machine *machine, te_op *op) {
  if (!machine) return TILEEMU_ERROR_ARGUMENT;
  te_event event;
  op->site = machine->site;
  if (!te_step(&machine->machine, op, &event)) machine->fault = te_fault_report_of(&machine->machine, &event);
  return event.fault.kind;
}
