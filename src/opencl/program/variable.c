/* Lets the host read and write a program-scope variable by name, which SYCL's device_global needs. */
#include "kernel/compile/variables.h"
#include "opencl/memory/memory.h"
#include "opencl/program/program.h"

/* The program may be built again while the command waits, so the variable is found only when it runs. */
typedef struct transfer {
  cl_program program;
  bool writes;
  uint64_t host, offset, size;
  char name[];
} transfer;

static bool place(void *module, te_error *error) {
  return te_place_program_variables(module, error);
}

static cl_int run(void *details) {
  const transfer *job = details;
  te_kernel_program *module = &job->program->module;
  te_error error;
  if (!te_cl_is_executable(job->program) || job->program->is_wrecked ||
      (!module->placed && !te_cl_use_llvm(job->program, place, module, &error)))
    return CL_INVALID_PROGRAM_EXECUTABLE;
  const te_buffer *variable = te_variable_for_host(module, job->name);
  uint8_t *host = te_cl_reach(job->host, job->size);
  if (!variable || !host || !te_buffer_holds(variable, variable->declared.address + job->offset, job->size))
    return CL_INVALID_VALUE;
  uint8_t *bytes = variable->bytes + job->offset;
  memmove(job->writes ? bytes : host, job->writes ? host : bytes, job->size);
  return CL_SUCCESS;
}

static cl_int submit(const te_cl_call *call, const transfer *wanted, const char *name) {
  TE_CL_LOCKED;
  cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!te_cl_is(wanted->program, TE_CL_PROGRAM)) return CL_INVALID_PROGRAM;
  if (!name) return CL_INVALID_VALUE;
  const size_t size = sizeof *wanted + strlen(name) + 1;
  transfer *job = malloc(size);
  if (!job) return CL_OUT_OF_HOST_MEMORY;
  *job = *wanted;
  memcpy(job->name, name, strlen(name) + 1);
  status = te_cl_submit(call, &(te_cl_command){run, job, size, (void *[]){job->program}, 1});
  free(job);
  return status;
}

cl_int te_clEnqueueWriteGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name,
                                            cl_bool blocking, size_t size, size_t offset, const void *host,
                                            cl_uint count, const cl_event *waits, cl_event *event) {
  return submit(&(te_cl_call){queue, CL_COMMAND_WRITE_BUFFER, count, waits, event, blocking},
                &(transfer){program, true, (uintptr_t)host, offset, size}, name);
}

cl_int te_clEnqueueReadGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name,
                                           cl_bool blocking, size_t size, size_t offset, void *host,
                                           cl_uint count, const cl_event *waits, cl_event *event) {
  return submit(&(te_cl_call){queue, CL_COMMAND_READ_BUFFER, count, waits, event, blocking},
                &(transfer){program, false, (uintptr_t)host, offset, size}, name);
}
