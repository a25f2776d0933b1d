/* Asks the parent where the program's variables lie, and keeps its answers. They are in lists that only grow,
 * which threads read without the lock. */
#include "base/hash.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/check/memory.h"

enum { FRAME_LISTS = 1024, MOST_THREAD_LOCAL_BYTES = 1 << 30 };

typedef struct known_variable {
  struct known_variable *next;
  te_static_variable variable; /* its size is 0 once its module is gone */
} known_variable;

typedef known_variable *_Atomic variable_list;

static variable_list statics, thread_locals;
static te_known_frame *_Atomic frames[FRAME_LISTS];
static const te_module *executable;

void te_variables_add(const te_module *module) {
  if (!executable) executable = module;
}

void te_variables_drop(const te_module *module) {
  const uint64_t start = module->start, size = module->end - start;
  for (known_variable *known = statics; known; known = known->next)
    if (known->variable.start - start < size) __atomic_store_n(&known->variable.size, 0, __ATOMIC_RELAXED);
  for (uint32_t i = 0; i < FRAME_LISTS; i++)
    for (te_known_frame *frame = frames[i]; frame; frame = frame->next)
      if (frame->pc - start < size) frame->pc = 0;
}

/* The answer stays zero if nobody listens. */
static const te_variables_answer *ask(te_exec_thread *thread, te_message_kind kind, te_site site,
                                      uint64_t offset) {
  te_variables_answer *answer = &thread->tiles.slot->answer;
  memset(answer, 0, sizeof *answer);
  te_channel_send(&(te_message){.kind = kind, .site = site, .question = {thread->tiles.slot_index, offset}});
  return answer;
}

static const te_static_variable *look_up(variable_list *list, uint64_t address) {
  for (const known_variable *known = *list; known; known = known->next)
    if (address - known->variable.start < __atomic_load_n(&known->variable.size, __ATOMIC_RELAXED))
      return &known->variable;
  return NULL;
}

static const te_static_variable *keep(variable_list *list, te_static_variable variable) {
  te_lock();
  known_variable *known = te_allocate(sizeof *known);
  *known = (known_variable){*list, variable};
  *list = known;
  te_unlock();
  return &known->variable;
}

static bool give(const te_static_variable *variable, te_allocation_kind kind, uint64_t base,
                 te_allocation *allocation) {
  if (!variable || !variable->name[0]) return false;
  *allocation =
      (te_allocation){kind, base + variable->start, variable->size, 0, variable->name, variable->has_members};
  return true;
}

static const te_static_variable *learn_static(te_exec_thread *thread, uint64_t address) {
  const te_module *module = te_find_module(address);
  if (!module) return NULL;
  te_static_variable variable = ask(thread, TE_MESSAGE_STATIC, te_find_site(address), 0)->variable;
  const uint64_t first = module->start - module->bias, size = module->end - module->bias;
  if (address - module->bias - variable.start >= variable.size)
    variable = (te_static_variable){0, size, "", false};
  const uint64_t start = variable.start > first ? variable.start : first;
  const uint64_t end = variable.size < size - variable.start ? variable.start + variable.size : size;
  variable.start = module->bias + start;
  variable.size = end - start;
  return keep(&statics, variable);
}

bool te_find_static(te_exec_thread *thread, uint64_t address, te_allocation *allocation) {
  const te_static_variable *variable = look_up(&statics, address);
  return give(variable ? variable : learn_static(thread, address), TE_ALLOCATION_STATIC, 0, allocation);
}

bool te_find_thread_local(te_exec_thread *thread, uint64_t address, te_allocation *allocation) {
  const uint64_t base = thread->watch.thread_pointer, offset = address - base;
  if (address >= base || base - address > MOST_THREAD_LOCAL_BYTES) return false;
  const te_static_variable *known = look_up(&thread_locals, offset);
  if (!known) {
    const te_static_variable variable =
        ask(thread, TE_MESSAGE_THREAD_LOCAL, te_find_site(executable->start), offset)->variable;
    const bool answered = offset - variable.start < variable.size;
    known = keep(&thread_locals, answered ? variable : (te_static_variable){0, UINT64_MAX, "", false});
  }
  return give(known, TE_ALLOCATION_THREAD_LOCAL, base, allocation);
}

const te_known_frame *te_frame_at(te_exec_thread *thread, uint64_t pc) {
  te_known_frame *_Atomic *list = &frames[te_hash(0, pc) % FRAME_LISTS];
  if (te_kind_of_page(&te_watched_heap, pc) < TE_PAGE_CODE) return NULL;
  for (const te_known_frame *known = *list; known; known = known->next)
    if (known->pc == pc) return known;
  const te_site site = te_find_site(pc);
  const te_variables_answer *answer = ask(thread, TE_MESSAGE_FRAME, site, 0);
  const uint32_t count = te_at_most(answer->frame.count, TE_FRAME_VARIABLES);
  te_lock();
  te_known_frame *frame = te_allocate(sizeof *frame + count * sizeof *frame->variables);
  frame->next = *list;
  frame->pc = pc;
  frame->site = site;
  frame->layout = answer->frame;
  frame->layout.count = count;
  memcpy(frame->variables, answer->variables, count * sizeof *frame->variables);
  *list = frame;
  te_unlock();
  return frame;
}
