/* An Xe machine over a small memory of random bytes, for the unit tests. */
#ifndef TESTS_UNIT_XE_FIXTURE_H
#define TESTS_UNIT_XE_FIXTURE_H

#include "core/xe/xe.h"
#include "lib/harness.h"
#include <string.h>

enum { MEMORY_START = 0x10000, MEMORY_BYTES = 8192, LOCAL_BYTES = 16384 };

typedef struct fixture {
  te_machine machine;
  te_event event;
  uint8_t memory[MEMORY_BYTES], local[LOCAL_BYTES];
  bool row_by_row; /* nothing can be mapped */
} fixture;

/* Check's own assertions write to a pipe even when they hold, which is too slow for an inner loop. */
#define REQUIRE(condition, ...)                                                                              \
  do {                                                                                                       \
    if (!(condition)) ck_abort_msg(__VA_ARGS__);                                                             \
  } while (0)

static inline uint8_t *fixture_bytes(fixture *self, uint64_t address, uint32_t size) {
  const uint64_t offset = address - MEMORY_START;
  return offset <= MEMORY_BYTES - size ? self->memory + offset : NULL;
}

static inline uint8_t *fixture_map(void *context, const te_footprint *footprint, te_access access) {
  fixture *self = context;
  (void)access;
  if (self->row_by_row ||
      !fixture_bytes(self, te_row_address(footprint, footprint->rows - 1), footprint->row_bytes))
    return NULL;
  return fixture_bytes(self, footprint->address, footprint->row_bytes);
}

static inline bool fixture_read(void *context, uint64_t address, void *into, uint32_t size) {
  const uint8_t *from = fixture_bytes(context, address, size);
  if (from) memcpy(into, from, size);
  return from != NULL;
}

static inline bool fixture_write(void *context, uint64_t address, const void *from, uint32_t size) {
  uint8_t *into = fixture_bytes(context, address, size);
  if (into) memcpy(into, from, size);
  return into != NULL;
}

/* `size` is a multiple of 8. */
static inline void fill_randomly(uint8_t *bytes, size_t size, uint64_t *seed) {
  for (size_t i = 0; i < size; i += 8) {
    const uint64_t word = test_random(seed);
    memcpy(bytes + i, &word, sizeof word);
  }
}

static inline void fixture_init(fixture *self, te_settings settings, uint64_t seed) {
  const te_memory memory = {self, fixture_map, fixture_read, fixture_write, self->local, LOCAL_BYTES};
  te_machine_init(&self->machine, &settings, &memory);
  self->row_by_row = false;
  fill_randomly(self->machine.state.grf, sizeof self->machine.state.grf, &seed);
  fill_randomly(self->memory, sizeof self->memory, &seed);
  fill_randomly(self->local, sizeof self->local, &seed);
}

static inline tileemu_status fixture_step(fixture *self, const te_op *op) {
  te_step(&self->machine, op, &self->event);
  return self->event.fault.kind;
}

#endif
