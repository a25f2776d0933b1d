/* What every test host starts with. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(found, wanted) check_value((long long)(found), (long long)(wanted), #found, __LINE__)
#define OK(call) IS(call, CL_SUCCESS)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static _Thread_local cl_int status;

static inline void check_value(long long found, long long wanted, const char *text, int line) {
  if (found == wanted) return;
  fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, found, wanted);
  _Exit(3);
}

static inline void open_device(void) {
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  OK(status);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  OK(status);
}

static inline cl_program from_source(const char *source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  OK(status);
  return program;
}

static inline cl_program built(cl_program program) {
  static _Thread_local char log[8192];
  if (clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL) == CL_SUCCESS) return program;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  fputs(log, stdout);
  exit(4);
}

static inline cl_program from_file(const char *path) {
  static char text[1 << 20];
  FILE *file = fopen(path, "rb");
  IS(file != NULL, 1);
  const size_t size = fread(text, 1, sizeof text - 1, file);
  fclose(file);
  if (!strstr(path, ".spv")) return built(from_source(text));
  cl_program program = clCreateProgramWithIL(context, text, size, &status);
  return program ? built(program) : NULL;
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
  cl_kernel kernel = clCreateKernel(program, name, &status);
  OK(status);
  return kernel;
}

static inline cl_mem buffer_of(size_t size, const void *data) {
  cl_mem buffer = clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)data, &status);
  OK(status);
  return buffer;
}

static inline void pass(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  OK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer));
}

static inline cl_int launch(cl_kernel kernel, size_t items) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
}

static inline int int_at(cl_mem buffer, size_t index) {
  int value = 0;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
  return value;
}
