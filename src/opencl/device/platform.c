/* The platform, and the way to its device. */
#include "base/clock.h"
#include "config.h"
#include "opencl/driver.h"

struct _cl_platform_id te_cl_platform = {&te_cl_dispatch};
struct _cl_device_id te_cl_device = {&te_cl_dispatch};

cl_int te_clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  if (platforms ? room == 0 : !count) return CL_INVALID_VALUE;
  if (!te_cl_start()) return CL_OUT_OF_HOST_MEMORY;
  if (platforms) *platforms = &te_cl_platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

/* Libraries look for "Intel" in the names. */
cl_int te_clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                            size_t *size) {
  const te_cl_reply reply = {room, value, size};
  if (platform && platform != &te_cl_platform) return CL_INVALID_PLATFORM;
  switch (name) {
  case CL_PLATFORM_PROFILE:
    return te_cl_answer_text(reply, "FULL_PROFILE");
  case CL_PLATFORM_VERSION:
    return te_cl_answer_text(reply, "OpenCL 3.0 " PACKAGE_STRING);
  case CL_PLATFORM_NUMERIC_VERSION:
    return TE_CL_ANSWER(reply, cl_version, CL_MAKE_VERSION(3, 0, 0));
  case CL_PLATFORM_NAME:
    return te_cl_answer_text(reply, "tileemu (emulates Intel Xe2)");
  case CL_PLATFORM_VENDOR:
    return te_cl_answer_text(reply, "tileemu (emulates Intel(R) Corporation)");
  case CL_PLATFORM_ICD_SUFFIX_KHR:
    return te_cl_answer_text(reply, "TILEEMU");
  case CL_PLATFORM_EXTENSIONS:
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
    return te_cl_answer_extensions(reply, name != CL_PLATFORM_EXTENSIONS);
  case CL_PLATFORM_HOST_TIMER_RESOLUTION:
    return TE_CL_ANSWER(reply, cl_ulong, 1);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int te_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                         cl_uint *count) {
  const cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
  const cl_device_type known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  if (platform && platform != &te_cl_platform) return CL_INVALID_PLATFORM;
  if (type != CL_DEVICE_TYPE_ALL && (!type || type & ~known)) return CL_INVALID_DEVICE_TYPE;
  if (devices ? room == 0 : !count) return CL_INVALID_VALUE;
  if (count) *count = (type & ours) != 0;
  if (!(type & ours)) return CL_DEVICE_NOT_FOUND;
  if (devices) *devices = &te_cl_device;
  return CL_SUCCESS;
}

cl_int te_clRetainDevice(cl_device_id device) {
  return device == &te_cl_device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int te_clUnloadCompiler(void) {
  return CL_SUCCESS;
}

cl_int te_clUnloadPlatformCompiler(cl_platform_id platform) {
  return platform == &te_cl_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int te_clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
  if (device != &te_cl_device) return CL_INVALID_DEVICE;
  if (!device_time || !host_time) return CL_INVALID_VALUE;
  *device_time = *host_time = te_nanoseconds();
  return CL_SUCCESS;
}

cl_int te_clGetHostTimer(cl_device_id device, cl_ulong *time) {
  return te_clGetDeviceAndHostTimer(device, time, time);
}
