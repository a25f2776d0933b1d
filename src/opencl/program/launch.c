/* Launches kernels. */
#include "opencl/memory/memory.h"
#include "opencl/program/program.h"
#include "opencl/report/report.h"
#include <inttypes.h>

enum { USUAL_WORK_GROUP = 256 };

/* A kernel with the arguments that it had when it was enqueued. The bytes of its values follow those. */
typedef struct launch {
  cl_kernel kernel;
  te_dispatch dispatch;
  te_cl_argument arguments[];
} launch;

/* As the host gives it. Any of the three may be NULL. */
typedef struct range {
  cl_uint dimensions;
  const size_t *offset, *global, *local;
} range;

/* A kernel that is given only sub-buffers of a buffer has no business with the rest of it. */
static bool narrow(const launch *job, uint32_t count, te_guest *memory) {
  for (uint32_t i = 0; i < count; i++) {
    cl_mem buffer = job->arguments[i].buffer;
    if (buffer && buffer->parent && buffer->parent->allocated)
      te_guest_remove(memory, buffer->parent->address);
  }
  for (uint32_t i = 0; i < count; i++) {
    cl_mem buffer = job->arguments[i].buffer;
    if (!buffer || !te_cl_whole_of(buffer)->allocated) continue;
    uint64_t start = buffer->address, end = start + buffer->size;
    te_access forbidden = te_cl_forbidden_by(buffer->flags);
    for (const te_buffer *other;
         (other = te_guest_buffer_below(memory, end - 1)) && other->declared.address + other->size > start;) {
      if (other->declared.address < start) start = other->declared.address;
      if (other->declared.address + other->size > end) end = other->declared.address + other->size;
      if (other->forbidden != forbidden) forbidden = TE_ACCESS_NONE;
      te_guest_remove(memory, other->declared.address);
    }
    const te_buffer part = {{"buffer", .address = start},
                            end - start,
                            .bytes = buffer->bytes - (buffer->address - start),
                            .forbidden = forbidden};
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

static cl_int set_range(const te_kernel *code, const range *asked, te_dispatch *dispatch, te_error *error) {
  const cl_uint dimensions = asked->dimensions;
  if (dimensions < 1 || dimensions > 3) {
    te_kernel_fail(code, error, "a range has 1 to 3 dimensions, not %u", dimensions);
    return CL_INVALID_WORK_DIMENSION;
  }
  const size_t none[3] = {0}, *global = asked->global ? asked->global : none;
  uint64_t local[3] = {1, 1, 1};
  bool too_wide = false;
  if (!asked->local) choose_local(code, global, dimensions, local);
  for (cl_uint i = 0; asked->local && i < dimensions; i++)
    too_wide |= (local[i] = asked->local[i]) > TE_MAX_WORK_GROUP;
  if (!te_kernel_accepts(code, local, error))
    return too_wide ? CL_INVALID_WORK_ITEM_SIZE : CL_INVALID_WORK_GROUP_SIZE;
  dispatch->dimensions = dimensions;
  for (cl_uint i = 0; i < 3; i++) {
    const uint64_t items = dispatch->global[i] = i < dimensions ? global[i] : 1;
    dispatch->offset[i] = i < dimensions && asked->offset ? asked->offset[i] : 0;
    dispatch->local[i] = (uint32_t)local[i];
    if (dispatch->offset[i] > UINT64_MAX - items) {
      te_kernel_fail(code, error, "the offset and the size of dimension %u add up to more than 64 bits", i);
      return CL_INVALID_GLOBAL_OFFSET;
    }
    if (code->uniform && items % local[i]) {
      te_kernel_fail(code, error,
                     "it was built for whole work-groups, and %" PRIu64 " does not divide the %" PRIu64
                     " work-items of dimension %u",
                     local[i], items, i);
      return CL_INVALID_WORK_GROUP_SIZE;
    }
  }
  return CL_SUCCESS;
}

static cl_int bind_argument(launch *job, uint32_t index, te_error *error) {
  const te_kernel *code = &job->kernel->code->kernel;
  const te_parameter *parameter = &code->parameters[index];
  te_cl_argument *argument = memcpy(&job->arguments[index], &job->kernel->arguments[index], sizeof *argument);
  te_local_layout *layout = &job->dispatch.local_layout;
  if (!argument->is_set) {
    te_kernel_fail(code, error, "argument %u, '%s', has not been set", index, parameter->name);
    return CL_INVALID_KERNEL_ARGS;
  }
  if (argument->buffer &&
      (!te_cl_is(argument->buffer, TE_CL_BUFFER) || argument->buffer->address != argument->value)) {
    te_kernel_fail(code, error, "the buffer of argument %u, '%s', has been released", index, parameter->name);
    return CL_INVALID_MEM_OBJECT;
  }
  if (parameter->kind != TE_PARAMETER_LOCAL) return CL_SUCCESS;
  const uint64_t size = argument->value;
  argument->value =
      te_local_add(layout, size, te_device_origin(code->device, code->dispatch.site, parameter->name));
  if (argument->value) return CL_SUCCESS;
  te_kernel_fail(code, error,
                 "the %" PRIu64 " bytes of '%s', after %u of others, do not fit in the %u of local memory",
                 size, parameter->name, layout->bytes, layout->capacity);
  return CL_OUT_OF_RESOURCES;
}

/* `used` gets the objects that the launch needs. */
static cl_int bind_arguments(launch *job, void **used, te_error *error) {
  const te_kernel *code = &job->kernel->code->kernel;
  uint8_t *bytes = (uint8_t *)(job->arguments + code->parameter_count);
  used[code->parameter_count] = job->kernel;
  for (uint32_t i = 0; i < code->parameter_count; i++) {
    const cl_int status = bind_argument(job, i, error);
    if (status) return status;
    used[i] = job->arguments[i].buffer;
    if (job->arguments[i].bytes) bytes = mempcpy(bytes, job->arguments[i].bytes, code->parameters[i].bytes);
  }
  return CL_SUCCESS;
}

static cl_int submit(const te_cl_call *call, const range *asked, launch *job, size_t size, void **used) {
  const te_kernel *code = &job->kernel->code->kernel;
  te_error error;
  job->dispatch = code->dispatch;
  cl_int status = bind_arguments(job, used, &error);
  if (!status) status = set_range(code, asked, &job->dispatch, &error);
  if (!status) return te_cl_submit(call, &(te_cl_command){run, job, size, used, code->parameter_count + 1});
  te_cl_report_trouble(job->kernel->object.context, TE_GPU_FAILED_LAUNCH, error.message);
  return status;
}

static cl_int enqueue(const te_cl_call *call, cl_kernel kernel, const range *asked) {
  TE_CL_LOCKED;
  cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  if (kernel->object.context != call->queue->object.context) return CL_INVALID_CONTEXT;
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
  if (job) job->kernel = kernel;
  status = job && used ? submit(call, asked, job, size, used) : CL_OUT_OF_HOST_MEMORY;
  free(job);
  free((void *)used);
  return status;
}

cl_int te_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint count, const cl_event *waits, cl_event *event) {
  return enqueue(&(te_cl_call){queue, CL_COMMAND_NDRANGE_KERNEL, count, waits, event, false}, kernel,
                 &(range){dimensions, offset, global, local});
}

cl_int te_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits,
                        cl_event *event) {
  const size_t one = 1;
  return enqueue(&(te_cl_call){queue, CL_COMMAND_TASK, count, waits, event, false}, kernel,
                 &(range){1, NULL, &one, &one});
}
