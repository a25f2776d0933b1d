/* Sets a worker up, runs its ops, and keeps the reason why it has stopped. */
#include "kernel/check/checks.h"
#include "kernel/run/hooks.h"
#include "results/profiler.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool find_allocation(void *device, uint64_t address, te_allocation *allocation) {
  const te_buffer *buffer = te_device_buffer_near(device, address);
  if (!buffer) return false;
  const bool on_device = buffer->declared.name;
  *allocation = (te_allocation){on_device ? TE_ALLOCATION_BUFFER : TE_ALLOCATION_HEAP,
                                buffer->declared.address,
                                buffer->size,
                                on_device ? 0 : buffer->origin,
                                NULL,
                                false};
  return on_device || te_buffer_holds(buffer, address, 0);
}

te_worker *te_worker_create(te_device *device, FILE *output, te_record_sink recording) {
  te_worker *worker = aligned_alloc(alignof(te_worker), sizeof *worker);
  if (!worker) return NULL;
  memset(worker, 0, offsetof(te_worker, kept));
  worker->device = device;
  worker->output = output;
  worker->check_host = (te_check_host){.context = device, .find_allocation = find_allocation};
  te_results_init(&worker->results, device->suppressions);
  worker->results.scene = (te_scene){te_sites_locator(&device->sites), &device->names};

  const bool is_xe = te_target_has(&te_targets[device->settings.target], TE_FEATURE_XE);
  te_memory memory = is_xe ? te_guest_memory(&worker->memory) : te_host_memory;
  memory.local = worker->local;
  memory.local_size = te_local_bytes(device->settings.target);
  te_machine_init(&worker->machine, &device->settings, &memory);
  te_monitor_attach(&worker->monitor, &worker->machine,
                    &(te_monitor_setup){.stats = &worker->results.stats,
                                        .log = te_results_log(&worker->results),
                                        .check = device->check ? &worker->check_host : NULL,
                                        .recording = recording});
  if (device->profile) worker->profile = calloc(1, sizeof *worker->profile);
  if ((!device->profile ||
       (worker->profile && te_start_profiler(&worker->monitor, &worker->machine, worker->profile))) &&
      (!device->check || (worker->checks = te_checks_create(worker))))
    return worker;
  te_worker_destroy(worker);
  return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the checks' own worker has no other */
void te_worker_destroy(te_worker *worker) {
  if (!worker) return;
  te_stop_profiler(&worker->monitor, &worker->machine);
  free(worker->profile);
  te_free_stacks(&worker->stacks);
  te_free_access_notes(worker);
  te_results_free(&worker->results);
  te_map_free(&worker->conflicts_by_site);
  te_checks_destroy(worker->checks);
  free(worker);
}

void te_worker_use_ledger(te_worker *worker, te_ledger *ledger, uint32_t number) {
  te_memory *memory = &worker->machine.memory;
  worker->ledger = (te_ledger_view){ledger, number, &worker->memory};
  *memory = te_ledger_memory(&worker->ledger, memory->local, memory->local_size);
}

bool te_worker_absorb(te_worker *worker, const te_worker *other) {
  bool added = te_results_merge(&worker->results, &other->results.stats, &other->results.findings, NULL);
  te_kernel_counts_add(&worker->counts, &other->counts);
  if (worker->profile) te_profile_add(worker->profile, other->profile);
  for (uint64_t i = 0; i < other->conflicts_by_site.capacity; i++) {
    te_map_slot slot = other->conflicts_by_site.slots[i];
    if (!slot.value.number) continue;
    slot.value.number += te_map_get(&worker->conflicts_by_site, slot.key).number;
    added &= te_map_put(&worker->conflicts_by_site, slot.key, slot.value);
  }
  return added;
}

void te_worker_forget(te_worker *worker) {
  memset(&worker->results.stats, 0, sizeof worker->results.stats);
  worker->results.findings.count = 0;
  worker->results.findings.dropped = 0;
  worker->counts = (te_kernel_counts){0};
  if (worker->profile) te_profile_clear(worker->profile);
  te_map_free(&worker->conflicts_by_site);
}

static bool stop(te_worker *worker, te_stop_kind kind) {
  worker->stop.kind = kind;
  worker->stop.item = worker->current;
  if (worker->current == &worker->scheduler)
    worker->stop.item = worker->active ? worker->active->lanes : NULL;
  return false;
}

bool te_worker_step(te_worker *worker, const te_op *op) {
  te_event event;
  worker->current_site = op->site;
  if (te_step(&worker->machine, op, &event)) return true;
  worker->stop.fault = te_fault_report_of(&worker->machine, &event);
  return stop(worker, TE_STOP_FAULT);
}

bool te_worker_stop(te_worker *worker, const te_finding *finding) {
  worker->stop.finding = *finding;
  worker->stop.finding.count = 1;
  return stop(worker, TE_STOP_FINDING);
}

bool te_worker_fail(te_worker *worker, te_stop_kind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(worker->stop.error.message, sizeof worker->stop.error.message, format, arguments);
  va_end(arguments);
  return stop(worker, kind);
}

/* A fault belongs to a whole sub-group. */
static void print_item(FILE *out, const te_work_item *item, bool sub_group) {
  const te_item_id id = te_global_id(item);
  const uint64_t *group_id = item->worker->group_id;
  char who[96], group[96];
  snprintf(who, sizeof who, "work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", id.x, id.y, id.z);
  snprintf(group, sizeof group, "work-group (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", group_id[0],
           group_id[1], group_id[2]);
  if (sub_group)
    fprintf(out, "  in sub-group %u of %s, from %s on\n", item->index / item->worker->dispatch.lanes, group,
            who);
  else
    fprintf(out, "  in %s, of %s\n", who, group);
}

void te_print_stop(FILE *out, const te_worker *worker) {
  const te_scene *scene = &worker->results.scene;
  const te_stop *why = &worker->stop;
  switch (why->kind) {
  case TE_STOP_NONE:
    return;
  case TE_STOP_FINDING:
    te_print_finding(out, scene, "error", &why->finding);
    return;
  case TE_STOP_FAULT:
    te_print_fault(out, scene, &why->fault);
    break;
  case TE_STOP_ERROR:
  case TE_STOP_INTERRUPTED:
  case TE_STOP_NO_MEMORY:
    te_print_site(out, scene, worker->current_site);
    fprintf(out, ": error: %s\n", why->error.message);
  }
  if (why->item) print_item(out, why->item, why->kind == TE_STOP_FAULT);
}
