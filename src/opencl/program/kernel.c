/* Makes kernel objects, and sets their arguments. */
#include "kernel/compile/ir.h"
#include "opencl/memory/memory.h"
#include "opencl/program/program.h"

static void destroy(te_cl_object *object) {
  cl_kernel kernel = (cl_kernel)object;
  for (uint32_t i = 0; kernel->arguments && i < kernel->code->kernel.parameter_count; i++)
    free(kernel->arguments[i].bytes);
  free(kernel->arguments);
  kernel->program->kernel_count--;
  te_cl_drop(kernel->program);
}

static te_cl_code *find_code(cl_program program, const char *name) {
  for (te_cl_code *code = program->codes; code; code = code->next)
    if (strcmp(code->kernel.name, name) == 0) return code;
  te_cl_code *code = calloc(1, sizeof *code);
  te_error error;
  if (code && te_kernel_open(&code->kernel, &program->module, name, &error)) {
    code->next = program->codes;
    return program->codes = code;
  }
  if (code) te_kernel_free(&code->kernel);
  free(code);
  return NULL;
}

static cl_kernel create(cl_program program, te_cl_code *code, cl_int *out) {
  cl_kernel kernel =
      code ? te_cl_create(TE_CL_KERNEL, sizeof *kernel, program->object.context, destroy) : NULL;
  if (!kernel) return te_cl_result(NULL, code ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_KERNEL_NAME, out);
  te_cl_hold(kernel->program = program);
  program->kernel_count++;
  kernel->code = code;
  kernel->arguments = calloc(code->kernel.parameter_count + 1, sizeof *kernel->arguments);
  if (kernel->arguments) return te_cl_result(kernel, CL_SUCCESS, out);
  te_cl_abandon(kernel);
  return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
}

static cl_int check_program(cl_program program) {
  if (!te_cl_is(program, TE_CL_PROGRAM)) return CL_INVALID_PROGRAM;
  return te_cl_is_executable(program) ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel te_clCreateKernel(cl_program program, const char *name, cl_int *out) {
  TE_CL_LOCKED;
  const cl_int status = check_program(program);
  if (status || !name) return te_cl_result(NULL, status ? status : CL_INVALID_VALUE, out);
  return create(program, find_code(program, name), out);
}

cl_int te_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *out) {
  TE_CL_LOCKED;
  cl_int status = check_program(program);
  cl_uint count = 0, made = 0;
  if (status) return status;
  for (LLVMValueRef function = NULL; (function = te_next_kernel(&program->module, function));) count++;
  if (kernels && room < count) return CL_INVALID_VALUE;
  for (LLVMValueRef function = NULL;
       kernels && !status && (function = te_next_kernel(&program->module, function)); made += !status)
    kernels[made] = create(program, find_code(program, te_ir_name(function)), &status);
  while (status && made) te_cl_abandon(kernels[--made]);
  if (out) *out = count;
  return status;
}

static cl_int set_bytes(te_cl_argument *argument, const void *value, size_t size) {
  if (!argument->bytes && !(argument->bytes = malloc(size + 1))) return CL_OUT_OF_HOST_MEMORY;
  memcpy(argument->bytes, value, size);
  argument->is_set = true;
  return CL_SUCCESS;
}

cl_kernel te_clCloneKernel(cl_kernel original, cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(original, TE_CL_KERNEL)) return te_cl_result(NULL, CL_INVALID_KERNEL, out);
  const te_kernel *code = &original->code->kernel;
  cl_kernel kernel = create(original->program, original->code, out);
  for (uint32_t i = 0; kernel && i < code->parameter_count; i++) {
    const te_cl_argument *given = &original->arguments[i];
    kernel->arguments[i] = (te_cl_argument){given->is_set, given->buffer, given->value, NULL};
    if (!given->bytes || !set_bytes(&kernel->arguments[i], given->bytes, code->parameters[i].bytes)) continue;
    te_cl_abandon(kernel);
    return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  }
  return kernel;
}

cl_int te_clRetainKernel(cl_kernel kernel) {
  return te_cl_retain(kernel, TE_CL_KERNEL, CL_INVALID_KERNEL);
}

cl_int te_clReleaseKernel(cl_kernel kernel) {
  return te_cl_release(kernel, TE_CL_KERNEL, CL_INVALID_KERNEL);
}

static cl_int check_index(cl_kernel kernel, cl_uint index) {
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  return index < kernel->code->kernel.parameter_count ? CL_SUCCESS : CL_INVALID_ARG_INDEX;
}

cl_int te_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  TE_CL_LOCKED;
  const cl_int status = check_index(kernel, index);
  if (status) return status;
  const te_parameter *parameter = &kernel->code->kernel.parameters[index];
  te_cl_argument *argument = &kernel->arguments[index];
  cl_mem buffer = NULL;
  switch (parameter->kind) {
  case TE_PARAMETER_LOCAL:
    if (value) return CL_INVALID_ARG_VALUE;
    /* The specification forbids an empty one, but DPC++ passes it for a kernel without scratch memory. */
    if (!size && !kernel->code->kernel.is_spirv) return CL_INVALID_ARG_SIZE;
    *argument = (te_cl_argument){true, .value = size};
    return CL_SUCCESS;
  case TE_PARAMETER_BUFFER:
    if (size != sizeof(cl_mem)) return CL_INVALID_ARG_SIZE;
    if (value) memcpy((void *)&buffer, value, size);
    if (buffer && !te_cl_is(buffer, TE_CL_BUFFER)) return CL_INVALID_MEM_OBJECT;
    *argument = (te_cl_argument){true, buffer, .value = buffer ? buffer->address : 0};
    return CL_SUCCESS;
  case TE_PARAMETER_VALUE:
  case TE_PARAMETER_STRUCTURE:
    if (!value || size != parameter->bytes) return value ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE;
    return set_bytes(argument, value, size);
  default:
    return CL_INVALID_ARG_VALUE;
  }
}

/* A kernel that uses a stray pointer is told so, with its line. */
cl_int te_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
  TE_CL_LOCKED;
  const cl_int status = check_index(kernel, index);
  if (status) return status;
  if (kernel->code->kernel.parameters[index].kind != TE_PARAMETER_BUFFER) return CL_INVALID_ARG_VALUE;
  kernel->arguments[index] = (te_cl_argument){true, .value = (uintptr_t)pointer};
  return CL_SUCCESS;
}

cl_int te_clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer) {
  return te_clSetKernelArgSVMPointer(kernel, index, pointer);
}

/* Every allocation is within a kernel's reach anyway. */
cl_int te_clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
  TE_CL_LOCKED;
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  switch (name) {
  case CL_KERNEL_EXEC_INFO_SVM_PTRS:
  case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
    return size % sizeof(void *) || (size && !value) ? CL_INVALID_VALUE : CL_SUCCESS;
  case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
  case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
  case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
  case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
    if (!value || size != sizeof(cl_bool)) return CL_INVALID_VALUE;
    return name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && *(const cl_bool *)value ? CL_INVALID_OPERATION
                                                                                        : CL_SUCCESS;
  default:
    return CL_INVALID_VALUE;
  }
}
