/* Queues, markers and barriers. */
#include "opencl/queue/command.h"

static cl_int check_flags(cl_command_queue_properties flags) {
  const cl_command_queue_properties taken =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  if (flags & ~(taken | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) return CL_INVALID_VALUE;
  return flags & ~taken ? CL_INVALID_QUEUE_PROPERTIES : CL_SUCCESS;
}

cl_command_queue te_clCreateCommandQueue(cl_context context, cl_device_id device,
                                         cl_command_queue_properties flags, cl_int *out) {
  TE_CL_LOCKED;
  const cl_int status = !te_cl_is(context, TE_CL_CONTEXT) ? CL_INVALID_CONTEXT
                        : device != &te_cl_device         ? CL_INVALID_DEVICE
                                                          : check_flags(flags);
  if (status) return te_cl_result(NULL, status, out);
  cl_command_queue queue = te_cl_create(TE_CL_QUEUE, sizeof *queue, context, NULL);
  if (queue) queue->flags = flags;
  return te_cl_result(queue, queue ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, out);
}

cl_command_queue te_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                       const cl_queue_properties *properties, cl_int *out) {
  const bool has_flags = properties && properties[0] == CL_QUEUE_PROPERTIES;
  const size_t count = has_flags ? 3 : properties != NULL;
  if (count && properties[count - 1]) return te_cl_result(NULL, CL_INVALID_VALUE, out);
  cl_command_queue queue = te_clCreateCommandQueue(context, device, has_flags ? properties[1] : 0, out);
  if (queue && properties)
    memcpy(queue->properties, properties, queue->property_bytes = count * sizeof *properties);
  return queue;
}

cl_int te_clRetainCommandQueue(cl_command_queue queue) {
  return te_cl_retain(queue, TE_CL_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int te_clReleaseCommandQueue(cl_command_queue queue) {
  return te_cl_release(queue, TE_CL_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int te_clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room, void *value,
                                size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(queue, TE_CL_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
  switch (name) {
  case CL_QUEUE_CONTEXT:
    return TE_CL_ANSWER(reply, cl_context, queue->object.context);
  case CL_QUEUE_DEVICE:
    return TE_CL_ANSWER(reply, cl_device_id, &te_cl_device);
  case CL_QUEUE_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, queue->object.references);
  case CL_QUEUE_PROPERTIES:
    return TE_CL_ANSWER(reply, cl_command_queue_properties, queue->flags);
  case CL_QUEUE_PROPERTIES_ARRAY:
    return te_cl_answer(reply, queue->properties, queue->property_bytes);
  case CL_QUEUE_DEVICE_DEFAULT:
    return TE_CL_ANSWER(reply, cl_command_queue, NULL);
  case CL_QUEUE_SIZE:
    return CL_INVALID_COMMAND_QUEUE;
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int te_clFlush(cl_command_queue queue) {
  TE_CL_LOCKED;
  return te_cl_is(queue, TE_CL_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

static cl_int mark(const te_cl_call *call) {
  TE_CL_LOCKED;
  const cl_int status = te_cl_check_call(call);
  return status ? status : te_cl_submit(call, &(te_cl_command){0});
}

cl_int te_clFinish(cl_command_queue queue) {
  cl_int status = mark(&(te_cl_call){queue, CL_COMMAND_MARKER, .blocking = true});
  TE_CL_LOCKED;
  if (status) return status;
  status = queue->unreported;
  queue->unreported = CL_SUCCESS;
  return status;
}

cl_int te_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                      cl_event *event) {
  return mark(&(te_cl_call){queue, CL_COMMAND_MARKER, count, waits, event, false});
}

cl_int te_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                       cl_event *event) {
  return mark(&(te_cl_call){queue, CL_COMMAND_BARRIER, count, waits, event, false});
}

cl_int te_clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  return event ? te_clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int te_clEnqueueBarrier(cl_command_queue queue) {
  return te_clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int te_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *waits) {
  const cl_int status =
      count && waits ? te_clEnqueueBarrierWithWaitList(queue, count, waits, NULL) : CL_INVALID_VALUE;
  return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
