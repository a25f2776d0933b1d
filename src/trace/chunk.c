/* CRC32C, eight bytes at a time. */
#include "trace/chunk.h"
#include <string.h>

void te_crc_init(te_crc *crc) {
  crc->value = 0;
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t value = byte;
    for (uint32_t slice = 0; slice < 8; slice++) {
      for (uint32_t bit = 0; bit < 8; bit++) value = value >> 1 ^ (value & 1 ? 0x82F63B78 : 0);
      crc->table[slice][byte] = value;
    }
  }
}

#if defined(__x86_64__)
/* Takes all the whole words. */
__attribute__((target("sse4.2"))) static uint32_t add_by_instruction(uint64_t value, const uint8_t *bytes,
                                                                     size_t size) {
  for (uint64_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    value = __builtin_ia32_crc32di(value, word);
  }
  return (uint32_t)value;
}
#endif

void te_crc_add(te_crc *crc, const uint8_t *bytes, size_t size) {
  uint32_t value = ~crc->value;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("sse4.2")) {
    value = add_by_instruction(value, bytes, size);
    bytes += size - size % 8;
    size %= 8;
  }
#endif
  for (; size >= 8; size -= 8, bytes += 8) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word ^= value;
    value = 0;
    _Pragma("GCC unroll 8") for (uint32_t i = 0; i < 8; i++) value ^= crc->table[7 - i][word >> 8 * i & 0xFF];
  }
  for (; size; size--) value = value >> 8 ^ crc->table[0][(value ^ *bytes++) & 0xFF];
  crc->value = ~value;
}
