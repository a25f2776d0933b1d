/* Runs scratch.spv, whose kernel stores its specialization constant and ignores two local arguments. */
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

int main(void) {
  open_device();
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
