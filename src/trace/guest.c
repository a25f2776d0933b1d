/* The memory of a trace or a kernel: buffers with exact bounds, and the sparse pages of a recording. */
#include "trace/guest.h"
#include "base/bisect.h"
#include "base/grow.h"
#include "base/hash.h"
#include "base/huge_pages.h"
#include <inttypes.h>

enum { HOST_ALIGNMENT = 64, BUFFER_OVERHEAD = 256 };

#define ADDRESS_LIMIT (UINT64_C(1) << 62)

bool te_buffer_size(const te_buffer_record *declared, uint64_t *size) {
  const te_uint128 elements = (te_uint128)(declared->rows ? declared->rows : 1) * declared->columns;
  if (elements >= ADDRESS_LIMIT / 8) return false;
  *size = (uint64_t)((elements * te_types[declared->type].bits + 7) / 8);
  return true;
}

bool te_guest_charge(te_guest *guest, uint64_t bytes, te_error *error) {
  if (bytes > guest->limit - guest->used)
    return TE_FAIL(
        error, "the trace needs more than the limit of %" PRIu64 " bytes of memory; --max-memory raises it",
        guest->limit);
  guest->used += bytes;
  return true;
}

/* The buffer of that name, or NULL and the key under which it would go. */
static const te_buffer *look_up(const te_guest *guest, const char *name, uint64_t *key) {
  for (*key = te_hash_bytes(0, name, strlen(name));; ++*key) {
    const uint64_t number = te_map_get(&guest->names, *key).number;
    if (number == 0) return NULL;
    if (strcmp(guest->buffers[number - 1].declared.name, name) == 0) return &guest->buffers[number - 1];
  }
}

const te_buffer *te_guest_buffer_named(const te_guest *guest, const char *name) {
  uint64_t key;
  return look_up(guest, name, &key);
}

static bool is_identifier(const char *name) {
  const char *allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return name[0] > '9' && name[strspn(name, allowed)] == '\0';
}

static bool check_buffer(const te_guest *guest, const te_buffer_record *declared, uint64_t *size,
                         te_error *error) {
  const char *name = declared->name;
  if (!is_identifier(name)) return TE_FAIL(error, "'%.80s' cannot be the name of a buffer", name);
  if (te_guest_buffer_named(guest, name)) return TE_FAIL(error, "there are two buffers named '%.80s'", name);
  if (!te_buffer_size(declared, size) || declared->address > ADDRESS_LIMIT - *size)
    return TE_FAIL(error, "buffer '%.80s' does not fit in the address space", name);
  if (*size == 0) return TE_FAIL(error, "buffer '%.80s' is empty", name);
  const te_buffer *last = guest->buffer_count ? &guest->buffers[guest->buffer_count - 1] : NULL;
  if (last && declared->address < last->declared.address + last->size)
    return TE_FAIL(error, "buffer '%.80s' must lie above buffer '%.80s'", name, last->declared.name);
  return true;
}

bool te_guest_add_buffer(te_guest *guest, const te_buffer_record *declared, bool allocate, te_error *error) {
  te_buffer buffer = {.declared = *declared};
  if (!check_buffer(guest, declared, &buffer.size, error)) return false;
  const size_t name_size = strlen(declared->name) + 1, room = allocate ? buffer.size + HOST_ALIGNMENT : 0;
  if (!te_guest_charge(guest, room + name_size + BUFFER_OVERHEAD, error)) return false;
  uint64_t key;
  look_up(guest, declared->name, &key);
  buffer.allocation = calloc(1, name_size + room);
  if (!buffer.allocation || !TE_GROW(guest->buffers, guest->buffer_capacity, guest->buffer_count + 1) ||
      !te_map_put(&guest->names, key, (te_map_value){guest->buffer_count + 1})) {
    free(buffer.allocation);
    return TE_FAIL(error, "out of memory for the %" PRIu64 " bytes of buffer '%.80s'", buffer.size,
                   declared->name);
  }
  buffer.declared.name = memcpy(buffer.allocation, declared->name, name_size);
  if (allocate) {
    uint8_t *after_name = (uint8_t *)buffer.allocation + name_size;
    buffer.bytes = after_name + -(uintptr_t)after_name % HOST_ALIGNMENT;
    te_prefer_huge_pages(buffer.bytes, buffer.size);
    if (declared->undefined) memset(buffer.bytes, TE_UNDEFINED_BYTE, buffer.size);
  }
  guest->buffers[guest->buffer_count++] = buffer;
  return true;
}

static uint64_t first_above(const te_guest *guest, uint64_t address) {
  TE_BISECT(above, guest->buffer_count, guest->buffers[above].declared.address <= address);
  return above;
}

const te_buffer *te_guest_buffer_below(const te_guest *guest, uint64_t address) {
  const uint64_t above = first_above(guest, address);
  return above ? &guest->buffers[above - 1] : NULL;
}

bool te_guest_insert(te_guest *guest, te_buffer buffer) {
  if (!TE_GROW(guest->buffers, guest->buffer_capacity, guest->buffer_count + 1)) return false;
  const uint64_t at = first_above(guest, buffer.declared.address);
  memmove(&guest->buffers[at + 1], &guest->buffers[at], (guest->buffer_count++ - at) * sizeof buffer);
  guest->buffers[at] = buffer;
  return true;
}

void te_guest_remove(te_guest *guest, uint64_t address) {
  const uint64_t above = first_above(guest, address);
  if (above && guest->buffers[above - 1].declared.address == address)
    memmove(&guest->buffers[above - 1], &guest->buffers[above],
            (guest->buffer_count-- - above) * sizeof *guest->buffers);
}

const te_buffer *te_guest_buffer_near(const te_guest *guest, uint64_t address, uint64_t reach) {
  const uint64_t above = first_above(guest, address);
  const te_buffer *below = above ? &guest->buffers[above - 1] : NULL;
  if (above && te_buffer_holds(below, address, 1)) return below;
  const uint64_t past = above ? address - below->declared.address - below->size : UINT64_MAX;
  const uint64_t before =
      above < guest->buffer_count ? guest->buffers[above].declared.address - address : UINT64_MAX;
  if (past <= before) return past < reach ? below : NULL;
  return before < reach ? &guest->buffers[above] : NULL;
}

const te_buffer *te_guest_buffer_holding(const te_guest *guest, uint64_t address, uint64_t size) {
  const te_buffer *buffer = te_guest_buffer_below(guest, address);
  return buffer && te_buffer_holds(buffer, address, size) ? buffer : NULL;
}

static bool meets_hole(const te_guest *guest, uint64_t address, uint64_t size) {
  return guest->has_hole && guest->hole - address < size;
}

/* How many of `size` bytes from `address` lie together, and where: `*host` is NULL for a missing page.
 * Returns 0 if the first one cannot be accessed. */
static uint64_t find_piece(const te_guest *guest, uint64_t address, uint64_t size, uint8_t **host) {
  const uint64_t above = first_above(guest, address);
  uint64_t room;
  if (above && address - guest->buffers[above - 1].declared.address < guest->buffers[above - 1].size) {
    const te_buffer *buffer = &guest->buffers[above - 1];
    *host = buffer->bytes + (address - buffer->declared.address);
    room = buffer->size - (address - buffer->declared.address);
  } else if (guest->pages) {
    uint8_t *page = te_map_get(&guest->pages->map, address / TE_PAGE_BYTES).pointer;
    *host = page ? page + address % TE_PAGE_BYTES : NULL;
    room = TE_PAGE_BYTES - address % TE_PAGE_BYTES;
    if (above < guest->buffer_count && guest->buffers[above].declared.address - address < room)
      room = guest->buffers[above].declared.address - address;
  } else {
    return 0;
  }
  return size < room ? size : room;
}

static bool accessible(const te_guest *guest, uint64_t address, uint64_t size) {
  return !meets_hole(guest, address, size) && (guest->pages || te_guest_buffer_holding(guest, address, size));
}

bool te_guest_read(const te_guest *guest, uint64_t address, void *into, uint32_t size) {
  if (!accessible(guest, address, size)) return false;
  for (uint64_t done = 0, piece; done < size; done += piece) {
    uint8_t *host = NULL;
    piece = find_piece(guest, address + done, size - done, &host);
    if (host)
      memcpy((uint8_t *)into + done, host, piece);
    else
      memset((uint8_t *)into + done, 0, piece);
  }
  return true;
}

static uint8_t *add_page(te_guest *guest, uint64_t address) {
  te_error ignored;
  uint8_t *page = te_guest_charge(guest, TE_PAGE_BYTES, &ignored) ? calloc(1, TE_PAGE_BYTES) : NULL;
  if (page && te_map_put(&guest->pages->map, address / TE_PAGE_BYTES, (te_map_value){.pointer = page}))
    return page + address % TE_PAGE_BYTES;
  free(page);
  guest->exhausted = true;
  return NULL;
}

bool te_guest_write(te_guest *guest, uint64_t address, const void *from, uint32_t size) {
  if (!accessible(guest, address, size)) return false;
  if (guest->before_write)
    guest->before_write(guest->before_write_context, &(te_footprint){address, 0, 1, size});
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the map owns each new page */
  for (uint64_t done = 0, piece; done < size; done += piece) {
    uint8_t *host = NULL;
    piece = find_piece(guest, address + done, size - done, &host);
    if (!host && !(host = add_page(guest, address + done))) return false;
    memcpy(host, (const uint8_t *)from + done, piece);
  }
  return true;
}

/* The assembler puts buffers 4 GiB apart and a device 128 GiB, so the address all but names one. */
static uint64_t recent_slot(uint64_t address) {
  return ((address >> 32) + (address >> 37)) % TE_RECENT_BUFFERS;
}

static inline uint8_t *find_in_recent_buffer(const te_guest *guest, uint64_t address, uint64_t size) {
  const uint64_t index = guest->recent[recent_slot(address)];
  if (index >= guest->buffer_count) return NULL;
  const te_buffer *buffer = &guest->buffers[index];
  const uint64_t offset = address - buffer->declared.address;
  return offset < buffer->size && size <= buffer->size - offset ? buffer->bytes + offset : NULL;
}

__attribute__((noinline)) static uint8_t *find_whole(te_guest *guest, uint64_t address, uint64_t size) {
  const te_buffer *buffer = te_guest_buffer_below(guest, address);
  uint8_t *host = NULL;
  if (buffer) guest->recent[recent_slot(address)] = (uint64_t)(buffer - guest->buffers);
  return find_piece(guest, address, size, &host) == size ? host : NULL;
}

static uint8_t *map(void *context, const te_footprint *footprint, te_access access) {
  te_guest *guest = context;
  uint64_t lowest, size;
  if (!te_footprint_extent(footprint, &lowest, &size) || meets_hole(guest, lowest, size)) return NULL;
  uint8_t *host = find_in_recent_buffer(guest, lowest, size);
  if (!host && !(host = find_whole(guest, lowest, size))) return NULL;
  if (access == TE_ACCESS_WRITE && guest->before_write)
    guest->before_write(guest->before_write_context, footprint);
  return host + (footprint->address - lowest);
}

static bool read_row(void *context, uint64_t address, void *into, uint32_t size) {
  return te_guest_read(context, address, into, size);
}

static bool write_row(void *context, uint64_t address, const void *from, uint32_t size) {
  return te_guest_write(context, address, from, size);
}

te_memory te_guest_memory(te_guest *guest) {
  return (te_memory){.context = guest, .map = map, .read = read_row, .write = write_row};
}

void te_guest_free_pages(te_guest *guest, te_pages *pages) {
  for (uint64_t i = 0; i < pages->map.capacity; i++) free(pages->map.slots[i].value.pointer);
  guest->used -= pages->map.count * TE_PAGE_BYTES;
  te_map_free(&pages->map);
}

void te_guest_free(te_guest *guest) {
  for (uint64_t i = 0; i < guest->buffer_count; i++) free(guest->buffers[i].allocation);
  free(guest->buffers);
  te_map_free(&guest->names);
  *guest = (te_guest){0};
}
