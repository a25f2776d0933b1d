/* Knows the private variables that a work-item reaches through pointers, and the room on its stack. */
#include "kernel/run/hooks.h"

void te_item_declares(te_worker *worker, te_private_variable *record, uint64_t address, uint64_t size) {
  *record = (te_private_variable){worker->current->variables, address, size};
  worker->current->variables = record;
}

void te_item_forgets(te_worker *worker, const te_private_variable *first) {
  worker->current->variables = first->older;
}

/* The margin is for the frame of the next function, and for the runtime's. */
void te_item_calls(te_worker *worker, te_site site) {
  const uint64_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)worker->current->stack;
  te_item_turns(worker, site);
  if (room > worker->dispatch.private_bytes + TE_STACK_MARGIN) return;
  worker->current_site = site;
  te_worker_fail(worker, TE_STOP_ERROR, "the kernel crashed: it recursed here until its stack overflowed");
  te_lane_abort(worker);
}

static te_noted_access noted(const te_worker *worker, const te_call_site *call_site, uint64_t offset,
                             uint64_t size, uint64_t variable_size) {
  return (te_noted_access){
      te_global_id(worker->current), call_site->access.kind, TE_OBJECT_PRIVATE, size, offset, variable_size};
}

void te_item_overruns(te_worker *worker, const te_call_site *call_site, uint64_t offset, uint64_t size,
                      uint64_t variable_size) {
  te_worker_stop(worker,
                 &(te_finding){TE_FINDING_ITEM_OUTSIDE, call_site->site,
                               .item_outside = {noted(worker, call_site, offset, size, variable_size)}});
  te_lane_abort(worker);
}

void te_item_misaligns(te_worker *worker, const te_call_site *call_site, uint64_t offset, uint64_t size,
                       uint64_t variable_size) {
  te_monitor_report(&worker->monitor,
                    &(te_finding){TE_FINDING_MISALIGNED_ITEM, call_site->site,
                                  .misaligned_item = {noted(worker, call_site, offset, size, variable_size),
                                                      call_site->access.alignment_mask + 1}});
}

bool te_access_private(te_worker *worker, const te_call_site *call_site, uint64_t address, uint64_t size) {
  const te_work_item *item = worker->current;
  if (address - (uintptr_t)item->stack >= worker->stacks.bytes || !item->variables) return false;
  const te_private_variable *nearest = item->variables;
  uint64_t least = UINT64_MAX;
  for (const te_private_variable *variable = item->variables; variable; variable = variable->older) {
    const uint64_t offset = address - variable->address;
    if (size <= variable->size && offset <= variable->size - size) {
      if (worker->checks && offset & call_site->access.alignment_mask)
        te_item_misaligns(worker, call_site, offset, size, variable->size);
      return true;
    }
    const uint64_t distance = (int64_t)offset < 0       ? -offset
                              : offset < variable->size ? 0
                                                        : offset - variable->size;
    if (distance < least) nearest = variable, least = distance;
  }
  te_item_overruns(worker, call_site, address - nearest->address, size, nearest->size);
  return false;
}
