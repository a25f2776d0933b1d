/* Finds signal frames that the tile state makes too large for their stack. */
#include "exec/runtime/access.h"
#include "exec/runtime/check/memory.h"
#include "exec/runtime/linux/frame.h"

/* makecontext leaves a return address into the C library at the top of its stack. Without one, the memory has
 * been put to another use since. */
static bool is_still_context(const te_memory_block *stack) {
  enum { SEARCHED_BYTES = 256 };
  const uint64_t top = (stack->address + stack->size) & -sizeof(uint64_t);
  for (uint64_t at = top - SEARCHED_BYTES, word; at < top; at += sizeof word)
    if (te_access_peek(at, &word, sizeof word) &&
        te_kind_of_page(&te_watched_heap, word) == TE_PAGE_LIBRARY_CODE)
      return true;
  return false;
}

static te_allocation stack_holding(te_exec_thread *thread, uint64_t pointer) {
  const stack_t *alternate = &thread->signals.alternate;
  te_memory_block context;
  te_allocation stack;
  if (te_on_alternate_stack(thread, pointer))
    return (te_allocation){
        TE_ALLOCATION_UNKNOWN, te_address(alternate->ss_sp), alternate->ss_size, 0, NULL, false};
  if (te_blocks_find(&te_watched_heap.stacks, pointer, &context) && is_still_context(&context))
    return (te_allocation){
        TE_ALLOCATION_CONTEXT, context.address, context.size, te_site_of_call(context.call), NULL, false};
  te_find_block(thread, pointer, &stack);
  return stack.kind == TE_ALLOCATION_UNKNOWN ? (te_allocation){.kind = TE_ALLOCATION_UNKNOWN} : stack;
}

/* The lowest address, down to `wanted`, that no guard page cuts off from `pointer`. */
static uint64_t lowest_reachable(uint64_t pointer, uint64_t wanted) {
  uint64_t lowest = pointer, word;
  while (lowest > wanted && te_access_peek(te_page_of(lowest - 1), &word, sizeof word))
    lowest = te_page_of(lowest - 1);
  return lowest;
}

void te_check_signal_frame(te_exec_thread *thread, uint64_t pc, uint64_t frame) {
  const uint64_t pointer = thread->frame.registers[TE_RSP];
  if (!te_runtime.options.check || te_runtime.options.disabled_findings >> TE_CODE_SMALL_STACK & 1) return;
  const te_allocation stack = stack_holding(thread, pointer);
  const uint64_t reachable = lowest_reachable(pointer, frame);
  const uint64_t bottom = stack.address > reachable ? stack.address : reachable;
  if (bottom <= frame || bottom == pointer)
    return; /* with no room at all, the stack has overflowed by itself */
  te_watch_report(
      thread, &(te_finding){TE_FINDING_SMALL_STACK, te_find_site(te_pc_in_program(thread, pc)), stack.site,
                            .small_stack = {te_note_allocation(&stack), pointer - bottom, pointer - frame}});
}
