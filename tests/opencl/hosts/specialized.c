/* Runs scratch.spv, whose kernel stores its specialization constant and ignores two local arguments; and
 * variable.spv, whose kernel stores a program-scope variable. */
#include "host.h"

static int stored_by(cl_program program) {
  cl_kernel kernel = kernel_of(program, "k");
  cl_mem result = buffer_of(4, NULL);
  OK(clSetKernelArg(kernel, 0, 0, NULL));
  OK(clSetKernelArg(kernel, 1, 64, NULL));
  pass(kernel, 2, result);
  OK(launch(kernel, 1));
  OK(clReleaseKernel(kernel));
  return int_at(result, 0);
}

#define TRANSFER(verb, host_type, name, offset)                                                              \
  ((cl_int(*)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, host_type, cl_uint,       \
              const cl_event *, cl_event *))                                                                 \
       clGetExtensionFunctionAddressForPlatform(platform, "clEnqueue" #verb "GlobalVariableINTEL"))(         \
      queue, program, name, CL_TRUE, sizeof half, offset, &half, 0, NULL, NULL)

static void reach_a_variable(void) {
  cl_program program = from_file("variable.spv");
  short half = 0;
  OK(TRANSFER(Read, void *, "for_host", 2));
  IS(half, 0x4020);
  OK(TRANSFER(Write, const void *, "for_host", 0));
  IS(TRANSFER(Write, const void *, "for_host", 3), CL_INVALID_VALUE);
  IS(TRANSFER(Read, void *, "for_hos", 0), CL_INVALID_VALUE);
  cl_kernel kernel = kernel_of(program, "k");
  cl_mem result = buffer_of(4, NULL);
  for (cl_uint i = 0; i < 3; i++) pass(kernel, i, result);
  OK(launch(kernel, 1));
  IS(int_at(result, 0), 0x40204020);
}

int main(void) {
  open_device();
  reach_a_variable();
  cl_program program = from_file("scratch.spv");
  IS(stored_by(program), 0x40200000);
  const float value = 1;
  IS(clSetProgramSpecializationConstant(program, 8, sizeof value, &value), CL_INVALID_SPEC_ID);
  IS(clSetProgramSpecializationConstant(program, 7, 2, &value), CL_INVALID_VALUE);
  OK(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
  IS(stored_by(built(program)), 0x3F800000);
  cl_kernel from_opencl_c = kernel_of(built(from_source("kernel void k(local int *p) {}")), "k");
  IS(clSetKernelArg(from_opencl_c, 0, 0, NULL), CL_INVALID_ARG_SIZE);
}
