/* Tells the monitor of the program's heap and modules, and the parent of each new finding. */
#include "exec/runtime/tiles/watch.h"
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include <string.h>

static const te_heap *heap;
static bool has_collected_heap;
static te_config_loads config_loads;

void te_watch_module(const te_module *module) {
  if (!heap && strcmp(module->path, te_runtime.options.heap_library) == 0) heap = te_pointer(module->entry);
  has_collected_heap |= module->is_go;
}

static void note_unknown_heap(void) {
  if (*te_runtime.options.heap_library) te_channel_flag(TE_SESSION_HEAP_UNKNOWN);
}

/* The site is left for `admit`, since it takes the lock to find one. */
static bool find_allocation(void *context, uint64_t address, te_allocation *allocation) {
  te_heap_block *block = &((te_exec_thread *)context)->watch.block;
  if (!heap || !heap->used || has_collected_heap) note_unknown_heap();
  if (!heap || !te_heap_find(heap, address, block)) return false;
  *allocation = (te_allocation){block->freed ? TE_ALLOCATION_FREED : TE_ALLOCATION_HEAP, block->address,
                                block->size, 0};
  return true;
}

static bool allocates_for_others(const te_module *module) {
  return module->is_system || strstr(module->path, "/libstdc++.so") || strstr(module->path, "/libc++");
}

/* A direct call, or one through the global offset table. */
static bool follows_call(uint64_t address) {
  uint8_t code[6];
  return te_access_read(address - sizeof code, code, sizeof code) &&
         (code[1] == 0xE8 || (code[0] == 0xFF && code[1] == 0x15));
}

/* Looks past operator new and the like, whose frames are a few words, for the code that called them. */
static te_site site_of_call(const te_heap_call *call) {
  uint64_t caller = call->stack[0];
  if (!caller) return 0;
  te_lock();
  for (uint32_t i = 0; i < TE_HEAP_STACK_WORDS; i++) {
    const te_module *module = te_module_at(call->stack[i]);
    if (!module || allocates_for_others(module) || (i > 0 && !follows_call(call->stack[i]))) continue;
    caller = call->stack[i];
    break;
  }
  const te_site site = te_site_at(caller - 1);
  te_unlock();
  return site;
}

/* Only the parent, which reads the debug information, can tell which of these are the C++ library's. */
static void find_callers(const te_heap_call *call, te_site callers[TE_SESSION_CALLERS]) {
  te_lock();
  for (uint32_t i = 0; i < te_at_most(TE_HEAP_FRAMES, TE_SESSION_CALLERS); i++) {
    if (!call->returns[i] || !te_module_at(call->returns[i]) || !follows_call(call->returns[i])) break;
    callers[i] = te_site_at(call->returns[i] - 1);
  }
  te_unlock();
}

/* Only the parent knows the source lines that suppressions name. It also prints the finding at once, since
 * the mistake may keep the program from ever ending. */
static bool admit(void *context, te_finding *finding) {
  te_exec_thread *thread = context;
  te_message message = {.kind = TE_MESSAGE_FINDING, .finding = *finding, .slot = thread->tiles.slot_index};
  if (finding->kind == TE_FINDING_ROW_OUTSIDE) {
    message.finding.related = site_of_call(&thread->watch.block.call);
    find_callers(&thread->watch.block.call, message.callers);
  }
  te_verdict *verdict = &thread->tiles.slot->verdict;
  *verdict = (te_verdict){false, message.finding.related};
  te_channel_send(&message);
  finding->related = verdict->related;
  return !verdict->suppressed;
}

static te_finding_log log_of(te_exec_thread *thread) {
  return (te_finding_log){&thread->tiles.slot->findings, te_runtime.options.disabled_findings, thread, admit};
}

void te_watch_report(te_exec_thread *thread, const te_finding *finding) {
  te_channel_claim(&thread->tiles);
  const te_finding_log log = log_of(thread);
  te_log_finding(&log, finding);
}

static uint64_t module_of(void *context, te_site site) {
  (void)context;
  return te_site_module(site);
}

void te_watch_thread(te_exec_thread *thread) {
  te_thread_watch *watch = &thread->watch;
  if (!heap) note_unknown_heap();
  watch->host = (te_check_host){.config_loads = &config_loads,
                                .context = thread,
                                .find_allocation = find_allocation,
                                .module_of = module_of};
  te_monitor_attach(&watch->monitor, &thread->machine,
                    &(te_monitor_setup){.stats = &thread->tiles.slot->stats,
                                        .log = log_of(thread),
                                        .check = te_runtime.options.check ? &watch->host : NULL,
                                        .recording = thread->tiles.sink,
                                        .thread = thread->number});
}
