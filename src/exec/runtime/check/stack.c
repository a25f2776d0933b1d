/* Walks up the program's stack, by the layouts that the parent has read from its unwind tables. */
#include "exec/runtime/access.h"
#include "exec/runtime/check/memory.h"

enum {
  LARGEST_STACK = 1 << 30,
  LIKELY_STACK = 1 << 20, /* how far a stack is taken to go on above a frame that cannot be left */
  MOST_FRAMES = 1024
};

/* A register that is not known is 0. */
typedef struct cursor {
  uint64_t pc, bases[TE_BASE_COUNT];
  const te_known_frame *frame;
} cursor;

static uint64_t value_of(const cursor *at, te_frame_rule rule) {
  const uint64_t base = rule.base < TE_BASE_COUNT ? at->bases[rule.base] : 0;
  uint64_t value = base + (uint64_t)rule.offset;
  return base && (!rule.loads || te_access_peek(value, &value, sizeof value)) ? value : 0;
}

static void enter(te_exec_thread *thread, cursor *at) {
  at->frame = te_frame_at(thread, at->pc);
  at->bases[TE_BASE_CFA] = at->frame ? value_of(at, at->frame->layout.cfa) : 0;
}

static cursor innermost(te_exec_thread *thread, uint64_t pc) {
  const uint64_t *registers = thread->frame.registers;
  cursor at = {pc,
               {[TE_BASE_RSP] = registers[TE_RSP],
                [TE_BASE_RBP] = registers[TE_RBP],
                [TE_BASE_RBX] = registers[TE_RBX]},
               NULL};
  enter(thread, &at);
  return at;
}

static bool go_out(te_exec_thread *thread, cursor *at) {
  if (at->bases[TE_BASE_CFA] <= at->bases[TE_BASE_RSP]) return false;
  const te_frame_layout *layout = &at->frame->layout;
  const uint64_t return_address = value_of(at, layout->return_address);
  if (!return_address) return false;
  *at = (cursor){return_address - !layout->is_signal,
                 {[TE_BASE_RSP] = at->bases[TE_BASE_CFA],
                  [TE_BASE_RBP] = value_of(at, layout->rbp),
                  [TE_BASE_RBX] = value_of(at, layout->rbx)},
                 NULL};
  enter(thread, at);
  return true;
}

/* A variable may be in scope before its life starts, while its slot still holds another. */
static bool find_variable(const cursor *at, uint64_t address, te_allocation *allocation) {
  uint64_t end = 0;
  for (uint32_t i = 0; at->frame && i < at->frame->layout.count; i++) {
    const te_stack_variable *variable = &at->frame->variables[i];
    const uint64_t start = value_of(at, variable->address);
    if (!start || address - start >= variable->size || start + variable->size <= end) continue;
    *allocation = (te_allocation){TE_ALLOCATION_AUTOMATIC, start,          variable->size,
                                  at->frame->site,         variable->name, variable->has_members};
    end = start + variable->size;
  }
  return end != 0;
}

/* Whatever the variable is, it ends before the return address. */
static bool find_frame(const cursor *at, uint64_t start, uint64_t address, te_allocation *allocation) {
  if (address >= at->bases[TE_BASE_CFA]) return false;
  const te_frame_rule place = at->frame->layout.return_address;
  const uint64_t end = at->bases[TE_BASE_CFA] + (uint64_t)place.offset;
  if (place.base == TE_BASE_CFA && address < end)
    *allocation = (te_allocation){TE_ALLOCATION_FRAME, start, end - start, at->frame->site, NULL, false};
  return true;
}

bool te_find_on_stack(te_exec_thread *thread, uint64_t pc, uint64_t address, te_allocation *allocation) {
  te_thread_watch *watch = &thread->watch;
  const uint64_t lowest = thread->frame.registers[TE_RSP] - TE_RED_ZONE;
  allocation->kind = TE_ALLOCATION_UNKNOWN;
  if (address - lowest >= LARGEST_STACK || (lowest == watch->walked_from && address >= watch->walked_to))
    return false;
  cursor at = innermost(thread, pc);
  for (uint32_t depth = 0; depth < MOST_FRAMES; depth++) {
    if (find_variable(&at, address, allocation) ||
        find_frame(&at, depth ? at.bases[TE_BASE_RSP] : lowest, address, allocation))
      return true;
    if (!go_out(thread, &at)) break;
  }
  const bool is_outermost = at.frame && at.frame->layout.cfa.base && !at.frame->layout.return_address.base;
  watch->walked_from = lowest;
  watch->walked_to = at.bases[TE_BASE_RSP] + (is_outermost ? 0 : LIKELY_STACK);
  return address < watch->walked_to;
}

uint64_t te_pc_in_program(te_exec_thread *thread, uint64_t pc) {
  cursor at = innermost(thread, pc);
  while (te_kind_of_page(&te_watched_heap, at.pc) == TE_PAGE_LIBRARY_CODE)
    if (!go_out(thread, &at)) return pc;
  return at.pc;
}
