/* Fuzzes the .npy reader. The last byte also picks the type that is wanted. */
#include "text/array/npy.h"
#include "fuzz/fuzz.h"
#include <stdlib.h>

static void read_as(const uint8_t *data, size_t size, const tileemu_type *wanted) {
  enum { PIECE = 24 };
  te_error error;
  te_array_reader *reader = te_array_open_stream(fuzz_input(data, size), "fuzz", wanted, &error);
  if (!reader) return;
  const te_array_info *info = te_array_describe(reader);
  uint8_t *piece = malloc(PIECE * te_types[wanted ? *wanted : info->type].bits / 8);
  for (uint64_t left = info->elements; left;) {
    const uint64_t count = left < PIECE ? left : PIECE;
    left = te_array_read(reader, piece, count, &error) ? left - count : 0;
  }
  free(piece);
  te_array_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  read_as(data, size, NULL);
  read_as(data, size, &(tileemu_type){(tileemu_type)(data[size - 1] % TE_TYPE_COUNT)});
  return 0;
}
