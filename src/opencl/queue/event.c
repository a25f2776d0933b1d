/* Events, their callbacks and their times. */
#include "base/clock.h"
#include "opencl/queue/command.h"

static void destroy(te_cl_object *object) {
  cl_event event = (cl_event)object;
  for (te_cl_callback *callback; (callback = event->callbacks); free(callback))
    event->callbacks = callback->next;
  if (event->queue) te_cl_drop(event->queue);
}

cl_event te_cl_create_event(cl_context context, cl_command_queue queue, cl_command_type type) {
  cl_event event = te_cl_create(TE_CL_EVENT, sizeof *event, context, destroy);
  if (!event) return NULL;
  if (queue) te_cl_hold(queue);
  event->queue = queue;
  event->type = type;
  event->status = queue ? CL_QUEUED : CL_SUBMITTED;
  event->queued = te_nanoseconds();
  return event;
}

/* Those of earlier states come first. */
static void call_back(cl_event event) {
  for (cl_int state = CL_SUBMITTED; state >= CL_COMPLETE && state >= event->status; state--)
    for (te_cl_callback **link = &event->callbacks, *callback; (callback = *link);) {
      if (callback->status != state) {
        link = &callback->next;
        continue;
      }
      *link = callback->next;
      if (event->status < 0) callback->status = event->status;
      te_cl_call_later(callback);
    }
}

void te_cl_end_event(cl_event event, cl_int status) {
  event->status = status;
  event->ended = te_nanoseconds();
  call_back(event);
  te_cl_wake();
}

cl_event te_clCreateUserEvent(cl_context context, cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return te_cl_result(NULL, CL_INVALID_CONTEXT, out);
  cl_event event = te_cl_create_event(context, NULL, CL_COMMAND_USER);
  return te_cl_result(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, out);
}

cl_int te_clSetUserEventStatus(cl_event event, cl_int status) {
  TE_CL_LOCKED;
  if (!te_cl_is(event, TE_CL_EVENT) || event->queue) return CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return CL_INVALID_VALUE;
  if (te_cl_has_ended(event)) return CL_INVALID_OPERATION;
  te_cl_end_event(event, status);
  te_cl_advance();
  return CL_SUCCESS;
}

cl_int te_clRetainEvent(cl_event event) {
  return te_cl_retain(event, TE_CL_EVENT, CL_INVALID_EVENT);
}

cl_int te_clReleaseEvent(cl_event event) {
  return te_cl_release(event, TE_CL_EVENT, CL_INVALID_EVENT);
}

cl_int te_clWaitForEvents(cl_uint count, const cl_event *events) {
  TE_CL_LOCKED;
  if (!count || !events) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; i++) {
    if (!te_cl_is(events[i], TE_CL_EVENT)) return CL_INVALID_EVENT;
    if (events[i]->object.context != events[0]->object.context) return CL_INVALID_CONTEXT;
  }
  bool failed = false;
  for (cl_uint i = 0; i < count; i++) te_cl_hold(events[i]);
  for (cl_uint i = 0; i < count; i++) {
    while (!te_cl_has_ended(events[i])) te_cl_wait();
    failed |= events[i]->status < 0;
    te_cl_drop(events[i]);
  }
  return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int te_clSetEventCallback(cl_event event, cl_int state,
                             void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data) {
  TE_CL_LOCKED;
  if (!te_cl_is(event, TE_CL_EVENT)) return CL_INVALID_EVENT;
  if (!function || state < CL_COMPLETE || state > CL_SUBMITTED) return CL_INVALID_VALUE;
  if (!te_cl_add_callback(&event->callbacks,
                          (te_cl_callback){NULL, (void (*)(void))function, &event->object, data, state}))
    return CL_OUT_OF_HOST_MEMORY;
  call_back(event);
  return CL_SUCCESS;
}

cl_int te_clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(event, TE_CL_EVENT)) return CL_INVALID_EVENT;
  switch (name) {
  case CL_EVENT_COMMAND_QUEUE:
    return TE_CL_ANSWER(reply, cl_command_queue, event->queue);
  case CL_EVENT_CONTEXT:
    return TE_CL_ANSWER(reply, cl_context, event->object.context);
  case CL_EVENT_COMMAND_TYPE:
    return TE_CL_ANSWER(reply, cl_command_type, event->type);
  case CL_EVENT_COMMAND_EXECUTION_STATUS:
    return TE_CL_ANSWER(reply, cl_int, event->status);
  case CL_EVENT_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, event->object.references);
  default:
    return CL_INVALID_VALUE;
  }
}

/* These are the emulator's times, and say nothing of the chip's. */
cl_int te_clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                                  size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(event, TE_CL_EVENT)) return CL_INVALID_EVENT;
  if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE) || event->status != CL_COMPLETE)
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  switch (name) {
  case CL_PROFILING_COMMAND_QUEUED:
    return TE_CL_ANSWER(reply, cl_ulong, event->queued);
  case CL_PROFILING_COMMAND_SUBMIT:
  case CL_PROFILING_COMMAND_START:
    return TE_CL_ANSWER(reply, cl_ulong, event->started);
  case CL_PROFILING_COMMAND_END:
  case CL_PROFILING_COMMAND_COMPLETE:
    return TE_CL_ANSWER(reply, cl_ulong, event->ended);
  default:
    return CL_INVALID_VALUE;
  }
}
