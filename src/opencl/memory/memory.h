/* Buffers, and the allocations that the host has pointers to. */
#ifndef TE_OPENCL_MEMORY_H
#define TE_OPENCL_MEMORY_H

#include "opencl/queue/command.h"

typedef struct te_cl_mapping {
  uint8_t *pointer;
  size_t size;
  bool writes;
} te_cl_mapping;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the API names it */
struct _cl_mem {
  te_cl_object object;
  cl_mem_flags flags;
  uint64_t address; /* for kernels */
  uint8_t *bytes;
  size_t size;
  uint8_t *host; /* of CL_MEM_USE_HOST_PTR. As on a card with its own memory, only mapping keeps it in step */
  uint8_t *staging; /* stands in for that in any other buffer that has been mapped, and in its sub-buffers */
  cl_mem parent;    /* of a sub-buffer */
  bool allocated;   /* it has a device buffer to itself */
  bool has_properties;
  TE_LIST(te_cl_mapping) mappings;
};

/* What the `allocation` of a device buffer points to, if that is unified or shared virtual memory. */
typedef struct te_cl_allocation {
  cl_context context;
  cl_device_id device; /* or NULL */
  cl_unified_shared_memory_type_intel type;
  cl_mem_alloc_flags_intel flags;
  cl_svm_mem_flags access;
} te_cl_allocation;

static inline cl_mem te_cl_whole_of(cl_mem buffer) {
  return buffer->parent ? buffer->parent : buffer;
}

static inline te_access te_cl_forbidden_by(cl_mem_flags flags) {
  return flags & CL_MEM_READ_ONLY    ? TE_ACCESS_WRITE
         : flags & CL_MEM_WRITE_ONLY ? TE_ACCESS_READ
                                     : TE_ACCESS_NONE;
}

/* The host cannot reach a hidden buffer through its address. NULL when out of memory. */
te_buffer *te_cl_allocate(size_t size, cl_mem_flags flags, bool hidden);

/* The unified or shared virtual allocation that holds the byte, or NULL. */
const te_buffer *te_cl_allocation_at(const void *pointer);

/* Where the bytes behind a pointer of the host's lie. NULL if they leave their allocation, or that is a freed
 * one of the device. */
uint8_t *te_cl_reach(uint64_t address, size_t size);

/* Checks the call, and that `size` bytes from `offset` on lie in a buffer of its context. */
cl_int te_cl_check_buffer(const te_cl_call *call, cl_mem buffer, size_t offset, size_t size);

enum {
  TE_CL_LONGEST_PATTERN = 128,
  TE_CL_MIGRATION_FLAGS = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED
};

typedef struct te_cl_fill {
  uint8_t *to;
  size_t size, pattern_size;
  uint8_t pattern[TE_CL_LONGEST_PATTERN];
} te_cl_fill;

/* False unless the pattern is one that OpenCL takes, and divides `place` and `size`. */
bool te_cl_prepare_fill(te_cl_fill *fill, const void *pattern, size_t pattern_size, uint64_t place,
                        size_t size);
te_cl_run_fn te_cl_run_fill;

#endif
