/* Fuzzes the binary reader. An input is a whole file, or else the records of one chunk, which get a sound
 * container: no mutation would pass the checksums. */
#include "trace/binary.h"
#include "fuzz/fuzz.h"
#include "trace/chunk.h"
#include <stdlib.h>
#include <string.h>

enum { HEAD = TE_FILE_HEADER_BYTES + TE_CHUNK_HEADER_BYTES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static te_crc crc;
  if (size == 0) return 0;
  if (data[0] == TE_BINARY_FIRST_BYTE) {
    fuzz_trace(data, size);
    return 0;
  }
  uint8_t *file = malloc(HEAD + size + 4);
  memcpy(file, TE_MAGIC "\1\0\0\0" TE_TAG_RECORDS, TE_FILE_HEADER_BYTES + 4);
  memcpy(file + HEAD - 12, (const uint32_t[]){TE_CHUNK_RAW, (uint32_t)size, (uint32_t)size}, 12);
  memcpy(file + HEAD, data, size);
  if (!crc.table[0][1]) te_crc_init(&crc);
  crc.value = 0;
  te_crc_add(&crc, file, HEAD + size);
  memcpy(file + HEAD + size, &crc.value, 4);
  fuzz_trace(file, HEAD + size + 4);
  free(file);
  return 0;
}
