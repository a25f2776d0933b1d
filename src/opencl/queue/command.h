/* Queues, and the events that stand for their commands. */
#ifndef TE_OPENCL_COMMAND_H
#define TE_OPENCL_COMMAND_H

#include "opencl/driver.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the API names these */
struct _cl_command_queue {
  te_cl_object object;
  cl_command_queue_properties flags;
  cl_queue_properties properties[3];
  size_t property_bytes;
  uint64_t waiting, waiting_barriers; /* commands that have not run */
  cl_int unreported;                  /* the failure of one that ran later than its call */
};

typedef TE_LIST(void *) te_cl_objects;

/* Runs a command on its own copy of `details`. */
typedef cl_int te_cl_run_fn(void *details);

struct _cl_event {
  te_cl_object object;
  cl_command_queue queue; /* NULL for a user event */
  cl_command_type type;
  cl_int status;
  cl_ulong queued, started, ended; /* in nanoseconds */
  te_cl_callback *callbacks;

  /* Until the command has run: */
  cl_event next; /* the next that waits, of any queue */
  te_cl_run_fn *run;
  void *details;
  te_cl_objects held; /* the events that it waits for, and then what it uses */
  cl_uint wait_count;
};
/* NOLINTEND(bugprone-reserved-identifier) */

/* What every clEnqueue function takes. */
typedef struct te_cl_call {
  cl_command_queue queue;
  cl_command_type type;
  cl_uint wait_count;
  const cl_event *waits;
  cl_event *event;
  bool blocking;
} te_cl_call;

typedef struct te_cl_command {
  te_cl_run_fn *run; /* NULL if there is nothing to do */
  const void *details;
  size_t size;
  void *const *used; /* objects that must live until it has run; any may be NULL */
  size_t used_count;
} te_cl_command;

/* Checks the queue and the wait list. It comes before te_cl_submit. */
cl_int te_cl_check_call(const te_cl_call *call);

/* A command that can run at once does, and its failure is returned. */
cl_int te_cl_submit(const te_cl_call *call, const te_cl_command *command);

/* Runs the commands that a user event has set free. */
void te_cl_advance(void);

/* Waits until no command of the context is left. */
void te_cl_drain(cl_context context);

cl_event te_cl_create_event(cl_context context, cl_command_queue queue, cl_command_type type);

/* `status` is CL_COMPLETE or an error. */
void te_cl_end_event(cl_event event, cl_int status);

static inline bool te_cl_has_ended(cl_event event) {
  return event->status <= CL_COMPLETE;
}

#endif
