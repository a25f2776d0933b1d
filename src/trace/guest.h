/* The memory of a trace or a kernel: buffers with exact bounds, and the sparse pages of a recording. */
#ifndef TE_TRACE_GUEST_H
#define TE_TRACE_GUEST_H

#include "base/error.h"
#include "base/map.h"
#include "base/page.h"
#include "observe/record.h"

enum { TE_UNDEFINED_BYTE = 0xCD, TE_RECENT_BUFFERS = 16 };

typedef struct te_buffer {
  te_buffer_record declared;
  uint64_t size;
  uint8_t *bytes;
  void *allocation;    /* is freed with it */
  te_site origin;      /* in a kernel: see te_device_origin */
  te_access forbidden; /* to a kernel: reading, writing or neither */
} te_buffer;

static inline bool te_buffer_holds(const te_buffer *buffer, uint64_t address, uint64_t size) {
  return size <= buffer->size && address - buffer->declared.address <= buffer->size - size;
}

/* One thread's recorded memory: page number to TE_PAGE_BYTES bytes. A missing page reads as zero. */
typedef struct te_pages {
  te_map map;
} te_pages;

/* All zero but for `limit` is empty. */
typedef struct te_guest {
  te_buffer *buffers; /* by rising address */
  uint64_t buffer_count, buffer_capacity;
  uint64_t recent[TE_RECENT_BUFFERS]; /* guesses at a buffer's index, by address */
  te_map names;                       /* from the hash of a name to its buffer's index plus one */
  te_pages *pages;                    /* the current thread's; NULL when a byte outside the buffers faults */
  bool has_hole;                      /* `hole` faults, wherever it lies */
  uint64_t hole;
  uint64_t used, limit;
  bool exhausted; /* a write failed for want of memory, not as a fault */
  /* If set, it is called before any bytes change. */
  void (*before_write)(void *context, const te_footprint *footprint);
  void *before_write_context;
} te_guest;

/* The size of a buffer in bytes. False if it does not fit in 2^62. */
bool te_buffer_size(const te_buffer_record *declared, uint64_t *size);

/* Counts `bytes` against the limit. */
bool te_guest_charge(te_guest *guest, uint64_t bytes, te_error *error);

/* Buffers come by rising address. With `allocate` false only the bounds are kept, and nothing may access
 * them. */
bool te_guest_add_buffer(te_guest *guest, const te_buffer_record *declared, bool allocate, te_error *error);

/* Adds a buffer that the caller has made, at any address; false when out of memory. It moves the others, so
 * such a guest cannot find its buffers by name. */
bool te_guest_insert(te_guest *guest, te_buffer buffer);

/* Takes out the buffer that starts at `address`, if there is one, and frees nothing. */
void te_guest_remove(te_guest *guest, uint64_t address);

const te_buffer *te_guest_buffer_named(const te_guest *guest, const char *name);

/* The last buffer that starts at or below `address`, which may lie past its end; or NULL. */
const te_buffer *te_guest_buffer_below(const te_guest *guest, uint64_t address);

/* The buffer that holds `address`, else the nearer of its two neighbours if that is within `reach`, else
 * NULL. */
const te_buffer *te_guest_buffer_near(const te_guest *guest, uint64_t address, uint64_t reach);

/* The buffer that holds all of these bytes, or NULL. */
const te_buffer *te_guest_buffer_holding(const te_guest *guest, uint64_t address, uint64_t size);

bool te_guest_read(const te_guest *guest, uint64_t address, void *into, uint32_t size);
bool te_guest_write(te_guest *guest, uint64_t address, const void *from, uint32_t size);

/* The guest as the core sees it, without local memory. */
te_memory te_guest_memory(te_guest *guest);

void te_guest_free_pages(te_guest *guest, te_pages *pages);
void te_guest_free(te_guest *guest);

#endif
