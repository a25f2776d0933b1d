/* Gives a number to each place that allocates. A C++ container allocates several frames below the line that
 * its user wrote, and only the parent can tell which that is, so a call is a short chain of return addresses.
 */
#include "base/hash.h"
#include "exec/heap/library.h"
#include <errno.h>

enum {
  STACK_WORDS = 8,     /* more than the frame of operator new */
  LARGEST_FRAME = 512, /* of the C++ library's functions, without optimisation */
  FUNCTION_ALIGNMENT = 16,
  PROBES = 32,
  HALF = 1 << (TE_CALL_BITS - 1)
};

typedef struct chain {
  uint32_t call, depth;
} chain;

/* The first links have half of the table to themselves, so that long chains cannot crowd them out. */
static void extend(chain *calls, uint64_t return_address) {
  const uint64_t wanted = return_address << TE_CALL_BITS | calls->call, hash = te_hash(0, wanted);
  for (uint32_t probe = 0; probe < PROBES; probe++) {
    const uint32_t index = (calls->call ? HALF : 0) | (uint32_t)(hash + probe) % HALF;
    te_cell *word = &te_program_heap->calls[index];
    uint64_t found = te_cell_get(word);
    if (index == 0 || (found && found != wanted)) continue;
    if (!found && !atomic_compare_exchange_strong(word, &found, wanted) && found != wanted) continue;
    calls->call = index;
    break;
  }
  calls->depth++;
}

static te_page_kind kind_of(uint64_t address) {
  return te_kind_of_page(te_program_heap, address);
}

/* This futex call only reads the word, and so tests the address without a fault. */
static bool is_readable(uint64_t address) {
  return TE_SYSTEM(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, 0) != -EFAULT;
}

/* Optimised code keeps anything at all in the frame pointer's register. */
static bool may_be_next_frame(uint64_t frame, uint64_t below) {
  return frame > below && frame - below <= LARGEST_FRAME && frame % 16 == 0;
}

/* operator new has either left its caller's frame pointer alone, or pushed it among pointers to outer frames.
 */
static uint64_t first_frame(const uint64_t *stack, uint32_t count) {
  const uint64_t below = te_address(stack);
  uint64_t frame = stack[-1];
  if (may_be_next_frame(frame, below)) return frame;
  for (uint32_t i = 1; i < count; i++)
    if (may_be_next_frame(stack[i], below) && (!may_be_next_frame(frame, below) || stack[i] < frame))
      frame = stack[i];
  return frame;
}

static void follow_frames(chain *calls, uint64_t frame, uint64_t below) {
  while (calls->depth < TE_CALL_DEPTH && may_be_next_frame(frame, below)) {
    if (frame / TE_PAGE_BYTES != below / TE_PAGE_BYTES && !is_readable(frame)) return;
    const uint64_t *words = te_pointer(frame);
    if (kind_of(words[1]) != TE_PAGE_CODE) return;
    extend(calls, words[1]);
    below = frame;
    frame = words[0];
  }
}

/* It reads no further than the end of the page, where the stack may end. A word that is aligned like a
 * function may be a pointer to one, so the search goes on past it, and the runtime sorts them out. */
static void look_past_library(chain *calls, const uint64_t *stack) {
  uint32_t count = 1;
  while (count < STACK_WORDS && te_address(stack + count) % TE_PAGE_BYTES) count++;
  for (uint32_t i = 1; i < count; i++) {
    if (kind_of(stack[i]) != TE_PAGE_CODE) continue;
    extend(calls, stack[i]);
    if (stack[i] % FUNCTION_ALIGNMENT) break;
  }
  follow_frames(calls, first_frame(stack, count), te_address(stack));
}

uint32_t te_note_call(const uint64_t *return_address) {
  chain calls = {0};
  if (kind_of(*return_address) == TE_PAGE_LIBRARY_CODE) look_past_library(&calls, return_address);
  if (!calls.depth) extend(&calls, *return_address);
  return calls.call;
}
