/* Contexts. All of them share the device and its memory. */
#include "opencl/driver.h"

static cl_int count_properties(const cl_context_properties *properties, size_t *count) {
  for (*count = 0; properties && properties[*count]; *count += 2) {
    const cl_context_properties name = properties[*count], value = properties[*count + 1];
    if (*count > 2 || (*count && name == properties[0])) return CL_INVALID_PROPERTY;
    if (name == CL_CONTEXT_PLATFORM && value != (cl_context_properties)&te_cl_platform)
      return CL_INVALID_PLATFORM;
    if (name != CL_CONTEXT_PLATFORM &&
        (name != CL_CONTEXT_INTEROP_USER_SYNC || (value != CL_TRUE && value != CL_FALSE)))
      return CL_INVALID_PROPERTY;
  }
  *count += properties != NULL;
  return CL_SUCCESS;
}

cl_context te_clCreateContext(const cl_context_properties *properties, cl_uint device_count,
                              const cl_device_id *devices, te_cl_error_fn notify, void *data, cl_int *out) {
  TE_CL_LOCKED;
  size_t count = 0;
  cl_int status = count_properties(properties, &count);
  if (!status)
    status = !devices || (data && !notify) ? CL_INVALID_VALUE : te_cl_check_devices(device_count, devices);
  if (status) return te_cl_result(NULL, status, out);
  cl_context context = te_cl_create(TE_CL_CONTEXT, sizeof *context, NULL, NULL);
  if (!context) return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  context->property_bytes = count * sizeof *properties;
  if (properties) memcpy(context->properties, properties, context->property_bytes);
  context->notify = notify;
  context->notify_data = data;
  return te_cl_result(context, CL_SUCCESS, out);
}

cl_context te_clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                      te_cl_error_fn notify, void *data, cl_int *out) {
  cl_device_id device = NULL;
  const cl_int status = te_clGetDeviceIDs(NULL, type, 1, &device, NULL);
  return status ? te_cl_result(NULL, status, out)
                : te_clCreateContext(properties, 1, &device, notify, data, out);
}

cl_int te_clRetainContext(cl_context context) {
  return te_cl_retain(context, TE_CL_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int te_clReleaseContext(cl_context context) {
  return te_cl_release(context, TE_CL_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int te_clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(context, TE_CL_CONTEXT)) return CL_INVALID_CONTEXT;
  switch (name) {
  case CL_CONTEXT_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, context->object.references);
  case CL_CONTEXT_NUM_DEVICES:
    return TE_CL_ANSWER(reply, cl_uint, 1);
  case CL_CONTEXT_DEVICES:
    return TE_CL_ANSWER(reply, cl_device_id, &te_cl_device);
  case CL_CONTEXT_PROPERTIES:
    return te_cl_answer(reply, context->properties, context->property_bytes);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int te_clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK *function)(cl_context, void *),
                                         void *data) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return CL_INVALID_CONTEXT;
  return te_cl_add_destructor(&context->object, (void (*)(void))function, data);
}
