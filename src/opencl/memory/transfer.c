/* Reads, writes, copies, fills and maps buffers. A plain copy is a box of one row. */
#include "opencl/memory/memory.h"

#define NO_HOST_READS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define NO_HOST_WRITES (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

/* One side of a copy, as the host describes it. */
typedef struct side {
  cl_mem buffer; /* or else */
  const void *host;
  const size_t *origin;
  size_t row_pitch, slice_pitch;
} side;

typedef struct box {
  uint8_t *start;
  size_t row_pitch, slice_pitch;
} box;

typedef struct copy {
  box to, from;
  size_t region[3];
} copy;

/* The host may have freed the unified memory that it made the buffer from. */
static bool has_memory(cl_mem buffer) {
  return te_cl_whole_of(buffer)->allocated ||
         (te_cl_allocation_at(buffer->host) && te_cl_reach(buffer->address, buffer->size) == buffer->bytes);
}

cl_int te_cl_check_buffer(const te_cl_call *call, cl_mem buffer, size_t offset, size_t size) {
  const cl_int status = te_cl_check_call(call);
  if (status) return status;
  if (!te_cl_is(buffer, TE_CL_BUFFER) || !has_memory(buffer)) return CL_INVALID_MEM_OBJECT;
  if (buffer->object.context != call->queue->object.context) return CL_INVALID_CONTEXT;
  return size > buffer->size || offset > buffer->size - size ? CL_INVALID_VALUE : CL_SUCCESS;
}

static uint8_t *row_of(const box *where, const size_t region[3], size_t row) {
  return where->start + row / region[1] * where->slice_pitch + row % region[1] * where->row_pitch;
}

static cl_int run_copy(void *details) {
  const copy *job = details;
  for (size_t row = 0; row < job->region[1] * job->region[2]; row++)
    memmove(row_of(&job->to, job->region, row), row_of(&job->from, job->region, row), job->region[0]);
  return CL_SUCCESS;
}

/* The rows of each box rise. */
static bool overlaps(const copy *job) {
  const size_t rows = job->region[1] * job->region[2];
  for (size_t i = 0, j = 0; i < rows && j < rows;) {
    const uintptr_t to = (uintptr_t)row_of(&job->to, job->region, i),
                    from = (uintptr_t)row_of(&job->from, job->region, j);
    if (to < from + job->region[0] && from < to + job->region[0]) return true;
    ++*(to < from ? &i : &j);
  }
  return false;
}

/* False if it does not fit in a size_t. */
static bool offset_of(const box *where, size_t x, size_t y, size_t z, size_t *offset) {
  return !__builtin_mul_overflow(y, where->row_pitch, &y) &&
         !__builtin_mul_overflow(z, where->slice_pitch, &z) && !__builtin_add_overflow(x, y, offset) &&
         !__builtin_add_overflow(*offset, z, offset);
}

static cl_int place(const te_cl_call *call, const side *given, bool is_buffer, const size_t *region,
                    box *where) {
  const cl_int status = is_buffer ? te_cl_check_buffer(call, given->buffer, 0, 0) : CL_SUCCESS;
  if (status) return status;
  if (!given->origin || !region || !region[1] || !region[2] || (!is_buffer && !given->host))
    return CL_INVALID_VALUE;
  size_t slice = 0, offset = 0, size = 0;
  where->row_pitch = given->row_pitch ? given->row_pitch : region[0];
  if (where->row_pitch < region[0] || __builtin_mul_overflow(where->row_pitch, region[1], &slice))
    return CL_INVALID_VALUE;
  where->slice_pitch = given->slice_pitch ? given->slice_pitch : slice;
  if (where->slice_pitch < slice ||
      !offset_of(where, given->origin[0], given->origin[1], given->origin[2], &offset) ||
      !offset_of(where, region[0], region[1] - 1, region[2] - 1, &size))
    return CL_INVALID_VALUE;
  if (is_buffer && te_cl_check_buffer(call, given->buffer, offset, size)) return CL_INVALID_VALUE;
  where->start =
      is_buffer ? given->buffer->bytes + offset : te_cl_reach((uintptr_t)given->host + offset, size);
  return where->start ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int submit_copy(const te_cl_call *call, const side *to, const side *from, const size_t *region) {
  TE_CL_LOCKED;
  const cl_command_type type = call->type;
  const bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT;
  const bool writes = type == CL_COMMAND_WRITE_BUFFER || type == CL_COMMAND_WRITE_BUFFER_RECT;
  const bool is_plain = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_WRITE_BUFFER;
  copy job;
  cl_int status = te_cl_check_call(call);
  if (!status) status = place(call, to, !reads, region, &job.to);
  if (!status) status = place(call, from, !writes, region, &job.from);
  if (status) return status;
  if (!region[0] && !is_plain) return CL_INVALID_VALUE;
  if ((reads && from->buffer->flags & NO_HOST_READS) || (writes && to->buffer->flags & NO_HOST_WRITES))
    return CL_INVALID_OPERATION;
  memcpy(job.region, region, sizeof job.region);
  if (!reads && !writes && overlaps(&job)) return CL_MEM_COPY_OVERLAP;
  return te_cl_submit(call,
                      &(te_cl_command){run_copy, &job, sizeof job, (void *[]){to->buffer, from->buffer}, 2});
}

#define IN_BUFFER(memory, offset)                                                                            \
  &(side) {                                                                                                  \
    .buffer = (memory), .origin = (size_t[3]) {                                                              \
      offset                                                                                                 \
    }                                                                                                        \
  }
#define IN_HOST(pointer)                                                                                     \
  &(side) {                                                                                                  \
    .host = (pointer), .origin = (size_t[3]) {                                                               \
      0                                                                                                      \
    }                                                                                                        \
  }

cl_int te_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                              size_t size, void *host, cl_uint count, const cl_event *waits,
                              cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_READ_BUFFER, count, waits, event, blocking},
                     IN_HOST(host), IN_BUFFER(buffer, offset), (size_t[]){size, 1, 1});
}

cl_int te_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                               size_t size, const void *host, cl_uint count, const cl_event *waits,
                               cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_WRITE_BUFFER, count, waits, event, blocking},
                     IN_BUFFER(buffer, offset), IN_HOST(host), (size_t[]){size, 1, 1});
}

cl_int te_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                              size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                              cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_COPY_BUFFER, count, waits, event, false},
                     IN_BUFFER(to, to_offset), IN_BUFFER(from, from_offset), (size_t[]){size, 1, 1});
}

cl_int te_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  const size_t *origin, const size_t *host_origin, const size_t *region,
                                  size_t row, size_t slice, size_t host_row, size_t host_slice, void *host,
                                  cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_READ_BUFFER_RECT, count, waits, event, blocking},
                     &(side){NULL, host, host_origin, host_row, host_slice},
                     &(side){buffer, NULL, origin, row, slice}, region);
}

cl_int te_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                   const size_t *origin, const size_t *host_origin, const size_t *region,
                                   size_t row, size_t slice, size_t host_row, size_t host_slice,
                                   const void *host, cl_uint count, const cl_event *waits, cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_WRITE_BUFFER_RECT, count, waits, event, blocking},
                     &(side){buffer, NULL, origin, row, slice},
                     &(side){NULL, host, host_origin, host_row, host_slice}, region);
}

cl_int te_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                  const size_t *to_origin, const size_t *region, size_t from_row,
                                  size_t from_slice, size_t to_row, size_t to_slice, cl_uint count,
                                  const cl_event *waits, cl_event *event) {
  return submit_copy(&(te_cl_call){queue, CL_COMMAND_COPY_BUFFER_RECT, count, waits, event, false},
                     &(side){to, NULL, to_origin, to_row, to_slice},
                     &(side){from, NULL, from_origin, from_row, from_slice}, region);
}

bool te_cl_prepare_fill(te_cl_fill *fill, const void *pattern, size_t pattern_size, uint64_t place,
                        size_t size) {
  if (!pattern || __builtin_popcountll(pattern_size) != 1 || pattern_size > TE_CL_LONGEST_PATTERN ||
      (place | size) % pattern_size)
    return false;
  fill->size = size;
  memcpy(fill->pattern, pattern, fill->pattern_size = pattern_size);
  return true;
}

cl_int te_cl_run_fill(void *details) {
  const te_cl_fill *fill = details;
  if (fill->size) memcpy(fill->to, fill->pattern, fill->pattern_size);
  for (size_t done = fill->pattern_size; done < fill->size; done *= 2)
    memcpy(fill->to + done, fill->to, fill->size - done < done ? fill->size - done : done);
  return CL_SUCCESS;
}

cl_int te_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                              size_t offset, size_t size, cl_uint count, const cl_event *waits,
                              cl_event *event) {
  TE_CL_LOCKED;
  const te_cl_call call = {queue, CL_COMMAND_FILL_BUFFER, count, waits, event, false};
  const cl_int status = te_cl_check_buffer(&call, buffer, offset, size);
  if (status) return status;
  te_cl_fill fill = {.to = buffer->bytes + offset};
  if (!te_cl_prepare_fill(&fill, pattern, pattern_size, offset, size)) return CL_INVALID_VALUE;
  return te_cl_submit(&call, &(te_cl_command){te_cl_run_fill, &fill, sizeof fill, (void *[]){buffer}, 1});
}

/* As on a card with its own memory, the host gets a copy. So a kernel does not see what it writes there
 * before it unmaps that, or through a mapping for reading. NULL when out of memory. */
static uint8_t *mapped_bytes(cl_mem buffer) {
  cl_mem whole = te_cl_whole_of(buffer);
  if (!whole->allocated) return buffer->bytes;
  if (buffer->host) return buffer->host;
  if (!whole->staging && posix_memalign((void **)&whole->staging, TE_PAGE_BYTES, whole->size) != 0)
    return NULL;
  return whole->staging + (buffer->address - whole->address);
}

static bool meets_a_mapping(cl_mem buffer, const te_cl_mapping *wanted) {
  for (uint64_t i = 0; i < buffer->mappings.count; i++) {
    const te_cl_mapping *other = &buffer->mappings.items[i];
    if (wanted->pointer < other->pointer + other->size && other->pointer < wanted->pointer + wanted->size)
      return true;
  }
  return false;
}

static cl_int synchronize(const te_cl_call *call, cl_mem buffer, uint8_t *to, uint8_t *from, size_t size) {
  const copy job = {{.start = to}, {.start = from}, {to == from ? 0 : size, 1, 1}};
  return te_cl_submit(call, &(te_cl_command){run_copy, &job, sizeof job, (void *[]){buffer}, 1});
}

void *te_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                            size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                            cl_int *out) {
  TE_CL_LOCKED;
  const te_cl_call call = {queue, CL_COMMAND_MAP_BUFFER, count, waits, event, blocking};
  cl_int status = te_cl_check_buffer(&call, buffer, offset, size);
  if (status) return te_cl_result(NULL, status, out);
  if (!size || flags > CL_MAP_WRITE_INVALIDATE_REGION) return te_cl_result(NULL, CL_INVALID_VALUE, out);
  if ((flags & CL_MAP_READ && buffer->flags & NO_HOST_READS) ||
      (flags > CL_MAP_READ && buffer->flags & NO_HOST_WRITES))
    return te_cl_result(NULL, CL_INVALID_OPERATION, out);
  uint8_t *bytes = mapped_bytes(buffer);
  if (!bytes) return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  const te_cl_mapping mapping = {bytes + offset, size, flags != CL_MAP_READ};
  if (mapping.writes && meets_a_mapping(buffer, &mapping))
    return te_cl_result(NULL, CL_INVALID_OPERATION, out);
  if (!TE_LIST_ADD(buffer->mappings, mapping)) return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  /* A copy of ours is always filled, so that what the host leaves unwritten stays so. */
  status = synchronize(&call, buffer, mapping.pointer, buffer->bytes + offset,
                       flags == CL_MAP_WRITE_INVALIDATE_REGION && buffer->host ? 0 : size);
  return te_cl_result(status ? NULL : mapping.pointer, status, out);
}

cl_int te_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer, cl_uint count,
                                  const cl_event *waits, cl_event *event) {
  TE_CL_LOCKED;
  const te_cl_call call = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, waits, event, false};
  const cl_int status = te_cl_check_buffer(&call, buffer, 0, 0);
  if (status) return status;
  for (uint64_t i = buffer->mappings.count; i-- > 0;) {
    const te_cl_mapping mapping = buffer->mappings.items[i];
    if (mapping.pointer != pointer) continue;
    buffer->mappings.items[i] = buffer->mappings.items[--buffer->mappings.count];
    return synchronize(&call, buffer, buffer->bytes + (mapping.pointer - mapped_bytes(buffer)),
                       mapping.pointer, mapping.writes ? mapping.size : 0);
  }
  return CL_INVALID_VALUE;
}

cl_int te_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count, const cl_mem *buffers,
                                     cl_mem_migration_flags flags, cl_uint count, const cl_event *waits,
                                     cl_event *event) {
  TE_CL_LOCKED;
  const te_cl_call call = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, count, waits, event, false};
  cl_int status = te_cl_check_call(&call);
  if (!status && (!buffer_count || !buffers || flags > TE_CL_MIGRATION_FLAGS)) status = CL_INVALID_VALUE;
  for (cl_uint i = 0; !status && i < buffer_count; i++) status = te_cl_check_buffer(&call, buffers[i], 0, 0);
  return status ? status : te_cl_submit(&call, &(te_cl_command){0});
}
