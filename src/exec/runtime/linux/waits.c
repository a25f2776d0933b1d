/* Recognizes an interrupted wait afterwards, so that event loops need not pass through the gate. */
#include "exec/runtime/linux/waits.h"
#include "exec/code/instruction.h"
#include "exec/runtime/runtime.h"
#include <errno.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum { MOVE_TO_EAX = 0xB8, MOVE_BYTES = 5, SYSCALL_BYTES = 2, LOOK_BACK = 24 };

static const struct {
  uint32_t number;
  uint8_t argument;
  bool indirect; /* the argument points to a pointer to the mask */
} waits[] = {{SYS_rt_sigsuspend, REG_RDI, false},
             {SYS_ppoll, REG_R10, false},
             {SYS_pselect6, REG_R9, true},
             {SYS_epoll_pwait, REG_R8, false},
             {SYS_epoll_pwait2, REG_R8, false}};

/* SYSCALL leaves its return address in RCX and keeps its arguments, which the kernel has just read. Only its
 * number is gone, and the C library sets that just before. */
const uint64_t *te_interrupted_wait_mask(const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP]) return NULL;
  const uint64_t call = (uint64_t)registers[REG_RIP] - SYSCALL_BYTES;
  for (uint64_t back = MOVE_BYTES; back <= LOOK_BACK && back <= call % TE_PAGE_BYTES; back++) {
    const uint8_t *move = te_pointer(call - back);
    const uint32_t number = (uint32_t)te_read_int32(move + 1);
    for (size_t i = 0; move[0] == MOVE_TO_EAX && i < sizeof waits / sizeof *waits; i++) {
      if (waits[i].number != number) continue;
      const uint64_t *mask = te_pointer((uint64_t)registers[waits[i].argument]);
      return mask && waits[i].indirect ? te_pointer(*mask) : mask;
    }
    if (move[0] == MOVE_TO_EAX && number <= UINT16_MAX) break;
  }
  return NULL;
}
