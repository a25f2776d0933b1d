/* Makes buffers and sub-buffers. */
#include "kernel/check/checks.h"
#include "opencl/memory/memory.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

te_buffer *te_cl_allocate(size_t size, cl_mem_flags flags, bool hidden) {
  te_buffer *buffer = te_device_allocate(
      &te_cl.device, (te_buffer_record){.name = "buffer", .type = TILEEMU_U8, .columns = size}, 0, hidden);
  if (!buffer) return NULL;
  buffer->forbidden = te_cl_forbidden_by(flags);
  if (te_cl.device.has_marker) te_fill_with_marker(buffer->bytes, size);
  return buffer;
}

static void destroy(te_cl_object *object) {
  cl_mem buffer = (cl_mem)object;
  if (buffer->allocated) te_device_release(&te_cl.device, te_host_pointer(buffer->address));
  if (buffer->parent) te_cl_drop(buffer->parent);
  free(buffer->mappings.items);
  free(buffer->staging);
}

static bool are_sound(cl_mem_flags flags) {
  return !(flags & ~(cl_mem_flags)(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)) &&
         __builtin_popcountll(flags & KERNEL_ACCESS) < 2 && __builtin_popcountll(flags & HOST_ACCESS) < 2 &&
         !(flags & CL_MEM_USE_HOST_PTR && flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR));
}

static cl_int check_request(cl_context context, cl_mem_flags flags, size_t size, const void *host) {
  if (!te_cl_is(context, TE_CL_CONTEXT)) return CL_INVALID_CONTEXT;
  if (!are_sound(flags)) return CL_INVALID_VALUE;
  const te_buffer *shared = te_cl_allocation_at(host);
  if (size == 0 || size > TE_CL_MOST_BYTES || (shared && !te_buffer_holds(shared, (uintptr_t)host, size)))
    return CL_INVALID_BUFFER_SIZE;
  const bool takes_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  return (takes_host ? !te_cl_reach((uintptr_t)host, size) : host != NULL) ? CL_INVALID_HOST_PTR : CL_SUCCESS;
}

static bool find_memory(cl_mem buffer, uint8_t *host) {
  buffer->host = buffer->flags & CL_MEM_USE_HOST_PTR ? host : NULL;
  buffer->address = (uintptr_t)host;
  buffer->bytes = te_cl_reach(buffer->address, buffer->size);
  if (te_cl_allocation_at(buffer->host)) return true;
  const te_buffer *own = te_cl_allocate(buffer->size, buffer->flags, true);
  if (!own) return false;
  if (host) memcpy(own->bytes, buffer->bytes, buffer->size);
  buffer->address = own->declared.address;
  buffer->bytes = own->bytes;
  return buffer->allocated = true;
}

cl_mem te_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *out) {
  TE_CL_LOCKED;
  const cl_int status = check_request(context, flags, size, host);
  if (status) return te_cl_result(NULL, status, out);
  cl_mem buffer = te_cl_create(TE_CL_BUFFER, sizeof *buffer, context, destroy);
  if (!buffer) return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  buffer->flags = flags ? flags : CL_MEM_READ_WRITE;
  buffer->size = size;
  if (find_memory(buffer, host)) return te_cl_result(buffer, CL_SUCCESS, out);
  te_cl_abandon(buffer);
  return te_cl_result(NULL, CL_MEM_OBJECT_ALLOCATION_FAILURE, out);
}

cl_mem te_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                       cl_mem_flags flags, size_t size, void *host, cl_int *out) {
  if (properties && *properties) return te_cl_result(NULL, CL_INVALID_PROPERTY, out);
  cl_mem buffer = te_clCreateBuffer(context, flags, size, host, out);
  if (buffer) buffer->has_properties = properties != NULL;
  return buffer;
}

/* A sub-buffer may allow less than its parent, but not more. */
static bool narrows(cl_mem_flags flags, cl_mem_flags parent) {
  const cl_mem_flags kernel = flags & KERNEL_ACCESS,
                     host = flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
  return !(kernel && parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) & ~kernel) &&
         !(host && parent & HOST_ACCESS & ~host);
}

static cl_int check_region(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                           const cl_buffer_region *region) {
  if (!te_cl_is(parent, TE_CL_BUFFER) || parent->parent) return CL_INVALID_MEM_OBJECT;
  if (!are_sound(flags) || flags & HOST_POINTER || !narrows(flags, parent->flags) ||
      type != CL_BUFFER_CREATE_TYPE_REGION || !region || region->size > parent->size ||
      region->origin > parent->size - region->size)
    return CL_INVALID_VALUE;
  if (region->size == 0) return CL_INVALID_BUFFER_SIZE;
  return region->origin % TE_CL_BUFFER_ALIGNMENT ? CL_MISALIGNED_SUB_BUFFER_OFFSET : CL_SUCCESS;
}

cl_mem te_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                            const void *details, cl_int *out) {
  TE_CL_LOCKED;
  const cl_buffer_region *region = details;
  const cl_int status = check_region(parent, flags, type, region);
  if (status) return te_cl_result(NULL, status, out);
  cl_mem buffer = te_cl_create(TE_CL_BUFFER, sizeof *buffer, parent->object.context, destroy);
  if (!buffer) return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  const cl_mem_flags inherited =
      HOST_POINTER | (flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) | (flags & HOST_ACCESS ? 0 : HOST_ACCESS);
  buffer->flags = flags | (parent->flags & inherited);
  buffer->address = parent->address + region->origin;
  buffer->bytes = parent->bytes + region->origin;
  buffer->host = parent->host ? parent->host + region->origin : NULL;
  buffer->size = region->size;
  te_cl_hold(buffer->parent = parent);
  return te_cl_result(buffer, CL_SUCCESS, out);
}

cl_int te_clRetainMemObject(cl_mem buffer) {
  return te_cl_retain(buffer, TE_CL_BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int te_clReleaseMemObject(cl_mem buffer) {
  return te_cl_release(buffer, TE_CL_BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int te_clSetMemObjectDestructorCallback(cl_mem buffer, void(CL_CALLBACK *function)(cl_mem, void *),
                                           void *data) {
  TE_CL_LOCKED;
  if (!te_cl_is(buffer, TE_CL_BUFFER)) return CL_INVALID_MEM_OBJECT;
  return te_cl_add_destructor(&buffer->object, (void (*)(void))function, data);
}

cl_int te_clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(buffer, TE_CL_BUFFER)) return CL_INVALID_MEM_OBJECT;
  switch (name) {
  case CL_MEM_TYPE:
    return TE_CL_ANSWER(reply, cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
  case CL_MEM_FLAGS:
    return TE_CL_ANSWER(reply, cl_mem_flags, buffer->flags);
  case CL_MEM_SIZE:
    return TE_CL_ANSWER(reply, size_t, buffer->size);
  case CL_MEM_HOST_PTR:
    return TE_CL_ANSWER(reply, void *, buffer->host);
  case CL_MEM_MAP_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, (cl_uint)buffer->mappings.count);
  case CL_MEM_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, buffer->object.references);
  case CL_MEM_CONTEXT:
    return TE_CL_ANSWER(reply, cl_context, buffer->object.context);
  case CL_MEM_ASSOCIATED_MEMOBJECT:
    return TE_CL_ANSWER(reply, cl_mem, buffer->parent);
  case CL_MEM_OFFSET:
    return TE_CL_ANSWER(reply, size_t, buffer->parent ? buffer->address - buffer->parent->address : 0);
  case CL_MEM_USES_SVM_POINTER:
    return TE_CL_ANSWER(reply, cl_bool, te_cl_allocation_at(buffer->host) != NULL);
  case CL_MEM_PROPERTIES:
    return te_cl_answer(reply, &(cl_mem_properties){0},
                        buffer->has_properties ? sizeof(cl_mem_properties) : 0);
  default:
    return CL_INVALID_VALUE;
  }
}
