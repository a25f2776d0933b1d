/* Tells the monitor of the program's memory and modules, and the parent of each new finding. */
#include "exec/runtime/tiles/watch.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/check/memory.h"
#include "exec/runtime/check/sanitizers.h"
#include "exec/runtime/tiles/tiles.h"
#include <asm/prctl.h>
#include <errno.h>

static te_heap *const heap = &te_watched_heap;
static bool has_collected_heap;
static te_config_loads config_loads;

static bool wants(te_finding_code code) {
  return te_runtime.options.check && !(te_runtime.options.disabled_findings >> code & 1);
}

static void mark_pages(uint64_t start, uint64_t end, te_page_kind kind, bool only_new) {
  for (uint64_t at = te_page_of(start); at < end; at += TE_PAGE_BYTES) {
    te_cell *word = te_sparse_cell(&heap->page_kinds, at / TE_PAGE_BYTES, true);
    if (!only_new || te_cell_get(word) == TE_PAGE_OUTSIDE) te_cell_set(word, kind);
  }
}

static bool allocates_for_others(const te_module *module) {
  return module->is_system || te_starts_with(module->name, "libstdc++.so") ||
         te_starts_with(module->name, "libc++");
}

void te_watch_module(const te_module *module, uint64_t code_start, uint64_t code_end) {
  if (!te_runtime.options.check) return;
  has_collected_heap |= module->is_go;
  te_variables_add(module);
  mark_pages(module->start, module->end, TE_PAGE_DATA, true);
  mark_pages(code_start, code_end, allocates_for_others(module) ? TE_PAGE_LIBRARY_CODE : TE_PAGE_CODE, false);
}

void te_unwatch_module(const te_module *module) {
  if (!te_runtime.options.check) return;
  mark_pages(module->start, module->end, TE_PAGE_OUTSIDE, false);
  te_variables_drop(module);
}

int64_t te_watch_heap(void) {
  if (!*te_runtime.options.heap_library) return -EINVAL;
  heap->wants_marker = wants(TE_CODE_UNINITIALIZED);
  return (int64_t)te_address(heap);
}

static void note_unknown_heap(void) {
  if (*te_runtime.options.heap_library && (heap->owner == TE_HEAP_UNSEEN || has_collected_heap))
    te_channel_flag(TE_SESSION_HEAP_UNKNOWN);
}

static bool find_allocation(void *context, uint64_t address, te_allocation *allocation) {
  te_exec_thread *thread = context;
  thread->watch.region = te_find_allocation(thread, thread->tiles.step->pc, address, allocation);
  if (allocation->kind == TE_ALLOCATION_UNKNOWN) return false;
  thread->watch.in_struct = allocation->has_members;
  thread->watch.offset = address - allocation->address;
  return true;
}

static void count_unchecked(te_exec_thread *thread, te_unchecked_kind kind, te_site site) {
  te_unchecked *unchecked = &thread->tiles.slot->unchecked[kind];
  if (!unchecked->count++) unchecked->first = site;
}

/* Static memory starts as zeros, and so does a new mapping. */
static bool would_see_unwritten(const te_thread_watch *watch) {
  if (heap->has_memory_shadow || watch->region == TE_REGION_STATIC) return true;
  return watch->host.has_marker && watch->region != TE_REGION_STACK && watch->region != TE_REGION_FRAME &&
         (watch->region != TE_REGION_HEAP || watch->offset < TE_MARKED_BYTES);
}

static void count_unknown_bounds(te_exec_thread *thread, te_site site) {
  const te_memory_region region = thread->watch.region;
  if (region == TE_REGION_OTHER)
    count_unchecked(thread, TE_UNCHECKED_MAPPING, site);
  else if (!heap->address_shadow)
    count_unchecked(thread, region == TE_REGION_FRAME ? TE_UNCHECKED_STACK : TE_UNCHECKED_STATIC, site);
}

static void accessed(void *context, const te_op *op, const te_footprint *rows, te_bounds bounds) {
  te_exec_thread *thread = context;
  const te_access access = te_ops[op->opcode].action == TE_ACTION_LOAD ? TE_ACCESS_READ : TE_ACCESS_WRITE;
  if ((bounds == TE_BOUNDS_UNKNOWN || thread->watch.region == TE_REGION_FRAME) &&
      wants(TE_CODE_OUT_OF_BOUNDS))
    count_unknown_bounds(thread, op->site);
  if (bounds == TE_BOUNDS_KEPT && thread->watch.in_struct && op->opcode != TILEEMU_OP_STTILECFG &&
      wants(TE_CODE_OUT_OF_BOUNDS))
    count_unchecked(thread, TE_UNCHECKED_MEMBERS, op->site);
  if (bounds != TE_BOUNDS_BROKEN && heap->address_shadow) te_check_poison(thread, op->site, rows, access);
  if (access == TE_ACCESS_READ && wants(TE_CODE_UNINITIALIZED) && !would_see_unwritten(&thread->watch))
    count_unchecked(thread, TE_UNCHECKED_UNWRITTEN, op->site);
  if (!wants(TE_CODE_DATA_RACE)) return;
  if (heap->tell_races)
    te_queue_access(thread, &(te_tile_access){*rows, access, thread->tiles.step->pc});
  else if (thread->number > 1)
    count_unchecked(thread, TE_UNCHECKED_RACES, op->site);
}

static void excused(void *thread, te_site load) {
  if (wants(TE_CODE_UNINITIALIZED)) count_unchecked(thread, TE_UNCHECKED_EXCUSED, load);
}

static void doubted(void *thread, te_site load) {
  if (wants(TE_CODE_UNINITIALIZED)) count_unchecked(thread, TE_UNCHECKED_DOUBTED, load);
}

/* Only the parent knows the source lines that suppressions name, and which callers are the C++ library's. It
 * also prints the finding at once, since the mistake may keep the program from ever ending. */
static bool admit(void *context, te_finding *finding) {
  te_exec_thread *thread = context;
  te_message message = {.kind = TE_MESSAGE_FINDING, .finding = *finding, .slot = thread->tiles.slot_index};
  if (te_find_callers(finding->related, message.callers)) message.finding.related = message.callers[0];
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

static void start_checking(te_exec_thread *thread) {
  te_thread_watch *watch = &thread->watch;
  note_unknown_heap();
  TE_SYSTEM(arch_prctl, ARCH_GET_FS, te_address(&watch->thread_pointer));
  watch->region = TE_REGION_OTHER;
  watch->walked_from = 0;
  watch->host = (te_check_host){.any_undefined = heap->has_memory_shadow,
                                .has_marker = heap->wants_marker && heap->owner == TE_HEAP_GLIBC,
                                .config_loads = &config_loads,
                                .context = thread,
                                .find_allocation = find_allocation,
                                .get_undefined = te_get_unwritten,
                                .set_undefined = te_set_unwritten,
                                .accessed = accessed,
                                .excused = excused,
                                .doubted = doubted,
                                .module_of = module_of};
}

void te_watch_thread(te_exec_thread *thread) {
  te_thread_watch *watch = &thread->watch;
  watch->queued = 0;
  if (te_runtime.options.check) start_checking(thread);
  te_monitor_attach(&watch->monitor, &thread->machine,
                    &(te_monitor_setup){.stats = &thread->tiles.slot->stats,
                                        .log = log_of(thread),
                                        .check = te_runtime.options.check ? &watch->host : NULL,
                                        .recording = thread->tiles.sink,
                                        .thread = thread->number});
}
