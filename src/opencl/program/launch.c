/* Launches kernels. */
#include "opencl/memory/memory.h"
#include "opencl/program/program.h"
#include "opencl/report/report.h"

enum { USUAL_WORK_GROUP = 256 };

/* A kernel with the arguments that it had when it was enqueued. The bytes of its values follow those. */
typedef struct launch {
  cl_kernel kernel;
  te_dispatch dispatch;
  te_cl_argument arguments[];
} launch;

/* A kernel that is given only sub-buffers of a buffer has no business with the rest of it. */
static bool narrow(const launch *job, uint32_t count, te_guest *memory) {
  for (uint32_t i = 0; i < count; i++) {
    cl_mem buffer = job->arguments[i].buffer;
    if (buffer && buffer->parent && buffer->parent->allocated)
      te_guest_remove(memory, buffer->parent->address);
  }
  for (uint32_t i = 0; i < count; i++) {
    cl_mem buffer = job->arguments[i].buffer;
    if (!buffer || !(buffer->parent ? buffer->parent : buffer)->allocated) continue;
    uint64_t start = buffer->address, end = start + buffer->size;
    for (const te_buffer *other;
         (other = te_guest_buffer_below(memory, end - 1)) && other->declared.address + other->size > start;) {
      if (other->declared.address < start) start = other->declared.address;
      if (other->declared.address + other->size > end) end = other->declared.address + other->size;
      te_guest_remove(memory, other->declared.address);
    }
    const te_buffer part = {
        {"buffer", .address = start}, end - start, .bytes = buffer->bytes - (buffer->address - start)};
    if (!te_guest_insert(memory, part)) return false;
  }
  return true;
}

static bool run_in(te_guest *memory, launch *job, void **values) {
  const te_kernel *code = &job->kernel->code->kernel;
  uint8_t *bytes = (uint8_t *)(job->arguments + code->parameter_count);
  const te_guest whole = te_cl.device.memory;
  te_cl.device.memory = *memory;
  for (uint32_t i = 0; i < code->parameter_count; i++) {
    const te_parameter *parameter = &code->parameters[i];
    const te_cl_argument *argument = &job->arguments[i];
    values[i] = argument->bytes ? (void *)bytes : &job->arguments[i].value;
    if (argument->bytes) bytes += parameter->bytes;
    if (parameter->kind != TE_PARAMETER_BUFFER) continue;
    te_device_rename(&te_cl.device, argument->value, code->dispatch.site, parameter->name);
    te_cl_report_buffer(te_guest_buffer_holding(&whole, argument->value, 1), parameter);
  }
  job->dispatch.arguments = values;
  const bool completed = te_cl_run_reported(job->kernel->object.context, code, &job->dispatch);
  te_cl.device.memory = whole;
  return completed;
}

static cl_int run(void *details) {
  launch *job = details;
  const uint32_t count = job->kernel->code->kernel.parameter_count;
  te_guest memory = te_cl.device.memory;
  bool has_parts = false;
  for (uint32_t i = 0; i < count; i++)
    has_parts |= job->arguments[i].buffer && job->arguments[i].buffer->parent;
  void **values = (void **)calloc(count + 1, sizeof *values);
  te_guest copy = {0};
  bool ready = values;
  for (uint64_t i = 0; has_parts && ready && i < memory.buffer_count; i++)
    ready = te_guest_insert(&copy, memory.buffers[i]);
  ready = ready && (!has_parts || narrow(job, count, &copy));
  const cl_int status = !ready ? CL_OUT_OF_HOST_MEMORY
                        : run_in(has_parts ? &copy : &memory, job, values) ? CL_SUCCESS
                                                                           : CL_OUT_OF_RESOURCES;
  free(copy.buffers);
  free((void *)values);
  return status;
}

static cl_int refuse(void *details) {
  (void)details;
  return CL_INVALID_PROGRAM_EXECUTABLE;
}

/* Whole sub-groups, if the range allows. */
static void choose_local(const te_kernel *code, const size_t *global, cl_uint dimensions, uint64_t local[3]) {
  uint64_t room = USUAL_WORK_GROUP;
  for (cl_uint i = 0; i < dimensions; i++) {
    const uint64_t step = i == 0 && global[0] % code->dispatch.lanes == 0 ? code->dispatch.lanes : 1;
    for (local[i] = room; global[i] % local[i];) local[i] -= step;
    room /= local[i];
  }
  for (cl_uint i = 0; code->required_local[0] && i < 3; i++) local[i] = code->required_local[i];
}

static cl_int set_range(const te_kernel *code, cl_uint dimensions, const size_t *offset, const size_t *global,
                        const size_t *given, te_dispatch *dispatch) {
  uint64_t local[3] = {1, 1, 1};
  te_error error;
  if (!given) choose_local(code, global, dimensions, local);
  for (cl_uint i = 0; given && i < dimensions; i++)
    if ((local[i] = given[i]) > TE_MAX_WORK_GROUP) return CL_INVALID_WORK_ITEM_SIZE;
  if (!te_kernel_accepts(code, local, &error)) return CL_INVALID_WORK_GROUP_SIZE;
  dispatch->dimensions = dimensions;
  for (cl_uint i = 0; i < 3; i++) {
    dispatch->global[i] = i < dimensions ? global[i] : 1;
    dispatch->offset[i] = i < dimensions && offset ? offset[i] : 0;
    dispatch->local[i] = (uint32_t)local[i];
    if (dispatch->offset[i] > UINT64_MAX - dispatch->global[i]) return CL_INVALID_GLOBAL_OFFSET;
    if (code->uniform && dispatch->global[i] % local[i]) return CL_INVALID_WORK_GROUP_SIZE;
  }
  return CL_SUCCESS;
}

/* `used` gets the objects that the launch needs. */
static cl_int bind_arguments(launch *job, void **used) {
  const te_kernel *code = &job->kernel->code->kernel;
  uint8_t *bytes = (uint8_t *)(job->arguments + code->parameter_count);
  used[code->parameter_count] = job->kernel;
  for (uint32_t i = 0; i < code->parameter_count; i++) {
    const te_parameter *parameter = &code->parameters[i];
    te_cl_argument *argument = memcpy(&job->arguments[i], &job->kernel->arguments[i], sizeof *argument);
    if (!argument->is_set) return CL_INVALID_KERNEL_ARGS;
    if (argument->buffer &&
        (!te_cl_is(argument->buffer, TE_CL_BUFFER) || argument->buffer->address != argument->value))
      return CL_INVALID_MEM_OBJECT;
    used[i] = argument->buffer;
    if (argument->bytes) bytes = mempcpy(bytes, argument->bytes, parameter->bytes);
    if (parameter->kind != TE_PARAMETER_LOCAL) continue;
    argument->value = te_local_add(&job->dispatch.local_layout, argument->value,
                                   te_device_origin(code->device, code->dispatch.site, parameter->name));
    if (!argument->value) return CL_OUT_OF_RESOURCES;
  }
  return CL_SUCCESS;
}

static cl_int enqueue(const te_cl_call *call, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                      const size_t *global, const size_t *local) {
  TE_CL_LOCKED;
  cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  if (kernel->object.context != call->queue->object.context) return CL_INVALID_CONTEXT;
  if (dimensions < 1 || dimensions > 3) return CL_INVALID_WORK_DIMENSION;
  const te_kernel *code = &kernel->code->kernel;
  if (!te_cl_compile_kernel(kernel)) {
    te_cl_report_refused(kernel->object.context, code,
                         kernel->code->refusal ? kernel->code->refusal : "out of memory");
    return te_cl_submit(call, &(te_cl_command){.run = refuse});
  }
  size_t size = sizeof(launch) + code->parameter_count * sizeof(te_cl_argument);
  for (uint32_t i = 0; i < code->parameter_count; i++) size += code->parameters[i].bytes;
  launch *job = calloc(1, size);
  void **used = (void **)calloc(code->parameter_count + 1, sizeof *used);
  if (job) *job = (launch){kernel, code->dispatch};
  status = job && used ? bind_arguments(job, used) : CL_OUT_OF_HOST_MEMORY;
  if (!status)
    status = set_range(code, dimensions, offset, global ? global : (size_t[3]){0}, local, &job->dispatch);
  if (!status) status = te_cl_submit(call, &(te_cl_command){run, job, size, used, code->parameter_count + 1});
  free(job);
  free((void *)used);
  return status;
}

cl_int te_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint count, const cl_event *waits, cl_event *event) {
  return enqueue(&(te_cl_call){queue, CL_COMMAND_NDRANGE_KERNEL, count, waits, event, false}, kernel,
                 dimensions, offset, global, local);
}

cl_int te_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits,
                        cl_event *event) {
  const size_t one = 1;
  return enqueue(&(te_cl_call){queue, CL_COMMAND_TASK, count, waits, event, false}, kernel, 1, NULL, &one,
                 &one);
}
