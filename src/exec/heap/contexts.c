/* Notes the stacks that makecontext is given, which are often parts of one array or mapping. */
#include "exec/heap/library.h"
#include <dlfcn.h>
#include <ucontext.h>

void *te_note_context(const void *context, const uint64_t *return_address) {
  static void *_Atomic next;
  const stack_t *stack = &((const ucontext_t *)context)->uc_stack;
  if (te_attach_heap())
    te_blocks_add(&te_program_heap->stacks, &(te_memory_block){te_address(stack->ss_sp), stack->ss_size,
                                                               te_note_call(return_address), false});
  if (!next) next = dlsym(RTLD_NEXT, "makecontext");
  return next;
}
