/* Memory that the host has pointers to: Intel's unified shared memory, and coarse-grained shared virtual
 * memory. As on a card, the host cannot read or write a device allocation itself. */
#include "opencl/memory/memory.h"

enum { MOST_ALIGNMENT = 64 << 10 };

const te_buffer *te_cl_allocation_at(const void *pointer) {
  const te_buffer *buffer = te_guest_buffer_holding(&te_cl.device.memory, (uintptr_t)pointer, 1);
  return buffer && buffer->allocation ? buffer : NULL;
}

uint8_t *te_cl_reach(uint64_t address, size_t size) {
  const te_buffer *buffer = te_cl_allocation_at(te_host_pointer(address));
  if (buffer)
    return te_buffer_holds(buffer, address, size) ? buffer->bytes + (address - buffer->declared.address)
                                                  : NULL;
  return te_device_hides(&te_cl.device, address) ? NULL : te_host_pointer(address);
}

static void *allocate(te_cl_allocation wanted, const cl_mem_properties_intel *properties, size_t size,
                      cl_uint alignment, cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(wanted.context, TE_CL_CONTEXT)) return te_cl_result(NULL, CL_INVALID_CONTEXT, out);
  for (; properties && *properties; properties += 2) {
    if (*properties != CL_MEM_ALLOC_FLAGS_INTEL) return te_cl_result(NULL, CL_INVALID_PROPERTY, out);
    wanted.flags = properties[1];
  }
  if (alignment & (alignment - 1) || alignment > MOST_ALIGNMENT)
    return te_cl_result(NULL, CL_INVALID_VALUE, out);
  if (size == 0 || size > TE_CL_MOST_BYTES) return te_cl_result(NULL, CL_INVALID_BUFFER_SIZE, out);
  te_buffer *buffer = te_cl_allocate(size, wanted.access, wanted.type == CL_MEM_TYPE_DEVICE_INTEL);
  if (!buffer) return te_cl_result(NULL, CL_OUT_OF_RESOURCES, out);
  void *pointer = te_host_pointer(buffer->declared.address);
  if ((!alignment || buffer->declared.address % alignment == 0) &&
      (buffer->allocation = malloc(sizeof wanted))) {
    memcpy(buffer->allocation, &wanted, sizeof wanted);
    return te_cl_result(pointer, CL_SUCCESS, out);
  }
  te_device_release(&te_cl.device, pointer);
  return te_cl_result(NULL, CL_OUT_OF_RESOURCES, out);
}

void *te_clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                             cl_uint alignment, cl_int *out) {
  return allocate((te_cl_allocation){.context = context, .type = CL_MEM_TYPE_HOST_INTEL}, properties, size,
                  alignment, out);
}

void *te_clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                               const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                               cl_int *out) {
  if (device != &te_cl_device) return te_cl_result(NULL, CL_INVALID_DEVICE, out);
  return allocate((te_cl_allocation){context, device, .type = CL_MEM_TYPE_DEVICE_INTEL}, properties, size,
                  alignment, out);
}

void *te_clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                               const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                               cl_int *out) {
  if (device && device != &te_cl_device) return te_cl_result(NULL, CL_INVALID_DEVICE, out);
  return allocate((te_cl_allocation){context, device, .type = CL_MEM_TYPE_SHARED_INTEL}, properties, size,
                  alignment, out);
}

void *te_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if (flags > CL_MEM_READ_ONLY || flags & (flags - 1)) return NULL;
  return allocate((te_cl_allocation){.context = context, .type = CL_MEM_TYPE_UNKNOWN_INTEL, .access = flags},
                  NULL, size, alignment, NULL);
}

static cl_int release(void *pointer) {
  return !pointer || (te_cl_allocation_at(pointer) && te_device_release(&te_cl.device, pointer))
             ? CL_SUCCESS
             : CL_INVALID_VALUE;
}

cl_int te_clMemFreeINTEL(cl_context context, void *pointer) {
  TE_CL_LOCKED;
  return te_cl_is(context, TE_CL_CONTEXT) ? release(pointer) : CL_INVALID_CONTEXT;
}

cl_int te_clMemBlockingFreeINTEL(cl_context context, void *pointer) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return CL_INVALID_CONTEXT;
  te_cl_drain(context);
  return release(pointer);
}

void te_clSVMFree(cl_context context, void *pointer) {
  te_clMemFreeINTEL(context, pointer);
}

cl_int te_clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name, size_t room,
                                 void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(context, TE_CL_CONTEXT)) return CL_INVALID_CONTEXT;
  const te_cl_allocation none = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
  const te_buffer *buffer = te_cl_allocation_at(pointer);
  if (buffer && ((const te_cl_allocation *)buffer->allocation)->context != context) buffer = NULL;
  const te_cl_allocation *allocation = buffer ? buffer->allocation : &none;
  switch (name) {
  case CL_MEM_ALLOC_TYPE_INTEL:
    return TE_CL_ANSWER(reply, cl_unified_shared_memory_type_intel, allocation->type);
  case CL_MEM_ALLOC_BASE_PTR_INTEL:
    return TE_CL_ANSWER(reply, uint64_t, buffer ? buffer->declared.address : 0);
  case CL_MEM_ALLOC_SIZE_INTEL:
    return TE_CL_ANSWER(reply, size_t, buffer ? buffer->size : 0);
  case CL_MEM_ALLOC_DEVICE_INTEL:
    return TE_CL_ANSWER(reply, cl_device_id, allocation->device);
  case CL_MEM_ALLOC_FLAGS_INTEL:
    return TE_CL_ANSWER(reply, cl_mem_alloc_flags_intel, allocation->flags);
  default:
    return CL_INVALID_VALUE;
  }
}

/* An allocation may be freed while a command waits, so pointers are followed only when it runs. */
typedef struct pointer_copy {
  uint64_t to, from, size;
} pointer_copy;

static cl_int run_copy(void *details) {
  const pointer_copy *job = details;
  uint8_t *to = te_cl_reach(job->to, job->size), *from = te_cl_reach(job->from, job->size);
  if (!to || !from) return CL_INVALID_VALUE;
  memcpy(to, from, job->size);
  return CL_SUCCESS;
}

static cl_int submit_copy(const te_cl_call *call, void *to, const void *from, size_t size) {
  TE_CL_LOCKED;
  const pointer_copy job = {(uintptr_t)to, (uintptr_t)from, size};
  const cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!to || !from) return CL_INVALID_VALUE;
  if (job.to - job.from < size || job.from - job.to < size) return CL_MEM_COPY_OVERLAP;
  return te_cl_submit(call, &(te_cl_command){size ? run_copy : NULL, &job, .size = sizeof job});
}

cl_int te_clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                               size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_MEMCPY_INTEL, count, waits, event, blocking}, to, from,
                     size);
}

cl_int te_clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                             size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_SVM_MEMCPY, count, waits, event, blocking}, to, from,
                     size);
}

static cl_int run_fill(void *details) {
  te_cl_fill *fill = details;
  fill->to = te_cl_reach((uintptr_t)fill->to, fill->size);
  return fill->to ? te_cl_run_fill(fill) : CL_INVALID_VALUE;
}

static cl_int submit_fill(const te_cl_call *call, void *to, const void *pattern, size_t pattern_size,
                          size_t size) {
  TE_CL_LOCKED;
  te_cl_fill fill = {.to = to};
  const cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!to || !te_cl_prepare_fill(&fill, pattern, pattern_size, (uintptr_t)to, size)) return CL_INVALID_VALUE;
  return te_cl_submit(call, &(te_cl_command){size ? run_fill : NULL, &fill, .size = sizeof fill});
}

cl_int te_clEnqueueMemFillINTEL(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                                size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_fill(&(te_cl_call){queue, CL_COMMAND_MEMFILL_INTEL, count, waits, event, false}, to, pattern,
                     pattern_size, size);
}

cl_int te_clEnqueueMemsetINTEL(cl_command_queue queue, void *to, cl_int value, size_t size, cl_uint count,
                               const cl_event *waits, cl_event *event) {
  return te_clEnqueueMemFillINTEL(queue, to, &(uint8_t){(uint8_t)value}, 1, size, count, waits, event);
}

cl_int te_clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                              size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_fill(&(te_cl_call){queue, CL_COMMAND_SVM_MEMFILL, count, waits, event, false}, to, pattern,
                     pattern_size, size);
}

/* For the commands that only move memory to where it is already. */
static cl_int submit_hint(const te_cl_call *call, bool is_sound) {
  TE_CL_LOCKED;
  const cl_int status = te_cl_check_call(call);
  return status ? status : is_sound ? te_cl_submit(call, &(te_cl_command){0}) : CL_INVALID_VALUE;
}

cl_int te_clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                          size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_hint(&(te_cl_call){queue, CL_COMMAND_SVM_MAP, count, waits, event, blocking},
                     pointer && size && flags <= CL_MAP_WRITE_INVALIDATE_REGION);
}

cl_int te_clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint count, const cl_event *waits,
                            cl_event *event) {
  return submit_hint(&(te_cl_call){queue, CL_COMMAND_SVM_UNMAP, count, waits, event, false}, pointer);
}

cl_int te_clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint pointer_count, const void **pointers,
                                 const size_t *sizes, cl_mem_migration_flags flags, cl_uint count,
                                 const cl_event *waits, cl_event *event) {
  (void)sizes;
  return submit_hint(&(te_cl_call){queue, CL_COMMAND_SVM_MIGRATE_MEM, count, waits, event, false},
                     pointer_count && pointers && flags <= TE_CL_MIGRATION_FLAGS);
}

cl_int te_clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                   cl_mem_migration_flags flags, cl_uint count, const cl_event *waits,
                                   cl_event *event) {
  (void)size;
  return submit_hint(&(te_cl_call){queue, CL_COMMAND_MIGRATEMEM_INTEL, count, waits, event, false},
                     pointer && flags <= TE_CL_MIGRATION_FLAGS);
}

cl_int te_clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                  cl_mem_advice_intel advice, cl_uint count, const cl_event *waits,
                                  cl_event *event) {
  (void)size, (void)advice;
  return submit_hint(&(te_cl_call){queue, CL_COMMAND_MEMADVISE_INTEL, count, waits, event, false}, pointer);
}

typedef void(CL_CALLBACK *free_fn)(cl_command_queue queue, cl_uint count, void *pointers[], void *data);

typedef struct pointer_list {
  cl_command_queue queue;
  cl_context context;
  free_fn function;
  void *data;
  cl_uint count;
  void *pointers[];
} pointer_list;

static void CL_CALLBACK free_list(cl_event event, cl_int status, void *data) {
  pointer_list *list = data;
  (void)event;
  if (status == CL_COMPLETE && list->function)
    list->function(list->queue, list->count, list->pointers, list->data);
  for (cl_uint i = 0; status == CL_COMPLETE && !list->function && i < list->count; i++)
    te_clSVMFree(list->context, list->pointers[i]);
  free(list);
}

/* The host's function must run without the lock, so it runs as the event's callback. */
cl_int te_clEnqueueSVMFree(cl_command_queue queue, cl_uint pointer_count, void *pointers[], free_fn function,
                           void *data, cl_uint count, const cl_event *waits, cl_event *event) {
  cl_event own = NULL;
  cl_int status = submit_hint(&(te_cl_call){queue, CL_COMMAND_SVM_FREE, count, waits, &own, false},
                              !pointer_count == !pointers);
  if (status) return status;
  pointer_list *list = malloc(sizeof *list + pointer_count * sizeof(void *));
  if (list) *list = (pointer_list){queue, queue->object.context, function, data, pointer_count};
  if (list && pointers)
    memcpy((void *)list->pointers, (const void *)pointers, pointer_count * sizeof(void *));
  status = list ? te_clSetEventCallback(own, CL_COMPLETE, free_list, list) : CL_OUT_OF_HOST_MEMORY;
  if (status) free(list);
  if (event)
    *event = own;
  else
    te_clReleaseEvent(own);
  return status;
}
