/* What is behind a tileemu_machine, for the files that implement the API. */
#ifndef TE_API_HANDLE_H
#define TE_API_HANDLE_H

#include "report/message.h"
#include <tileemu/tileemu.h>

struct tileemu_machine {
  te_machine machine;
  te_monitor monitor;
  te_results results;
  tileemu_memory guest;
  uint8_t *local; /* its own local memory, on Xe targets */
  te_site site;   /* of the next instruction */
  te_fault_report fault;
  char *text; /* the last message or report handed out */
};

/* Runs an op at the current site, and keeps its fault, if any. */
tileemu_status te_api_step(tileemu_machine *machine, te_op *op);

/* Copies a caller's size-prefixed struct over one of ours. False if it is smaller than the first release's,
 * or sets a member that this release does not know. */
bool te_api_take(void *own, size_t own_size, size_t first_size, const void *given);

/* The other way; the caller's `size` stays. */
bool te_api_give(void *wanted, const void *own, size_t own_size, size_t first_size);

/* The size of a struct in the first release, given the last member that it had. */
#define TE_SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#endif
