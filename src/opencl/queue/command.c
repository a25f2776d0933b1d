/* Runs each command as soon as those before it and its wait list allow. Only a user event can hold one back.
 */
#include "opencl/queue/command.h"
#include "base/clock.h"

static cl_event waiting, *waiting_end = &waiting; /* oldest first */

cl_int te_cl_check_call(const te_cl_call *call) {
  if (!te_cl_is(call->queue, TE_CL_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
  if (!call->wait_count != !call->waits) return CL_INVALID_EVENT_WAIT_LIST;
  for (cl_uint i = 0; i < call->wait_count; i++) {
    if (!te_cl_is(call->waits[i], TE_CL_EVENT)) return CL_INVALID_EVENT_WAIT_LIST;
    if (call->waits[i]->object.context != call->queue->object.context) return CL_INVALID_CONTEXT;
  }
  return CL_SUCCESS;
}

/* The queue's counts are of the commands before this one. */
static bool is_ready(cl_event event) {
  const struct _cl_command_queue *queue = event->queue;
  const bool follows_all =
      !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
      (!event->wait_count && (event->type == CL_COMMAND_MARKER || event->type == CL_COMMAND_BARRIER));
  bool ready = !(follows_all ? queue->waiting : queue->waiting_barriers);
  for (cl_uint i = 0; i < event->wait_count; i++) ready &= te_cl_has_ended(event->held.items[i]);
  return ready;
}

static void let_go(cl_event event) {
  for (uint64_t i = 0; i < event->held.count; i++) te_cl_drop(event->held.items[i]);
  free((void *)event->held.items);
  free(event->details);
}

/* Returns the failure of the command itself. */
static cl_int run(cl_event event) {
  bool doomed = false;
  for (cl_uint i = 0; i < event->wait_count; i++) doomed |= ((cl_event)event->held.items[i])->status < 0;
  event->started = te_nanoseconds();
  const cl_int status = !doomed && event->run ? event->run(event->details) : CL_SUCCESS;
  te_cl_end_event(event, doomed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status);
  let_go(event);
  return status;
}

static void put_off(cl_event event) {
  event->queue->waiting++;
  event->queue->waiting_barriers += event->type == CL_COMMAND_BARRIER;
  event->next = NULL;
  *waiting_end = event;
  waiting_end = &event->next;
}

/* A command waits only for older ones, so one pass is enough. */
void te_cl_advance(void) {
  cl_event event = waiting;
  for (cl_event each = waiting; each; each = each->next)
    each->queue->waiting = each->queue->waiting_barriers = 0;
  waiting = NULL;
  waiting_end = &waiting;
  for (cl_event next; event; event = next) {
    next = event->next;
    if (!is_ready(event)) {
      put_off(event);
      continue;
    }
    const cl_int status = run(event);
    if (status) event->queue->unreported = status;
    te_cl_drop(event);
  }
}

void te_cl_drain(cl_context context) {
  for (cl_event event = waiting; event;) {
    const bool is_ours = event->object.context == context;
    if (is_ours) te_cl_wait();
    event = is_ours ? waiting : event->next;
  }
}

static bool hold(cl_event event, void *object) {
  if (!object) return true;
  if (!TE_LIST_ADD(event->held, object)) return false; /* NOLINT(bugprone-sizeof-expression) */
  te_cl_hold(object);
  return true;
}

static bool fill_in(cl_event event, const te_cl_call *call, const te_cl_command *command) {
  event->run = command->run;
  event->wait_count = call->wait_count;
  bool filled = !command->size || (event->details = malloc(command->size));
  if (event->details) memcpy(event->details, command->details, command->size);
  for (cl_uint i = 0; filled && i < call->wait_count; i++) filled = hold(event, call->waits[i]);
  for (size_t i = 0; filled && i < command->used_count; i++) filled = hold(event, command->used[i]);
  return filled;
}

cl_int te_cl_submit(const te_cl_call *call, const te_cl_command *command) {
  cl_event event = te_cl_create_event(call->queue->object.context, call->queue, call->type);
  if (!event) return CL_OUT_OF_HOST_MEMORY;
  cl_int status = CL_SUCCESS;
  te_cl_hold(event);
  if (!fill_in(event, call, command)) {
    let_go(event);
    te_cl_end_event(event, status = CL_OUT_OF_HOST_MEMORY);
  } else if (is_ready(event)) {
    status = run(event);
  } else {
    te_cl_hold(event);
    put_off(event);
  }
  /* A host that ignores the failure still gets an event, which shows it too. */
  if (call->event)
    *call->event = event;
  else
    event->object.references = 0;
  while (call->blocking && !te_cl_has_ended(event)) te_cl_wait();
  if (call->blocking) status = event->status;
  te_cl_drop(event);
  return status;
}
