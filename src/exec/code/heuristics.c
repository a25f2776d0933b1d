/* Recognizes the request for tile data, and vector instructions that cannot be decoded. */
#include "exec/code/heuristics.h"
#include <emmintrin.h>
#include <string.h>

enum { REQUEST = 0x1023, TILE_DATA = 18, REACH = 48 };

/* Whether `immediate` is that of a MOV to a register, or to the stack as unoptimized code has it. */
static bool is_moved(const uint8_t *code, size_t immediate) {
  enum { TO_REGISTER = 0xB8, TO_OPERAND = 0xC7, MODRM_REG = 0x38 };
  if (immediate >= 1 && (code[immediate - 1] & ~7) == TO_REGISTER) return true;
  for (size_t back = 2; back <= 4 && back <= immediate; back++) /* past ModRM, SIB and a displacement */
    if (code[immediate - back] == TO_OPERAND && !(code[immediate - back + 1] & MODRM_REG)) return true;
  return false;
}

static bool moves(const uint8_t *code, size_t size, size_t at, uint32_t value) {
  return at + sizeof value <= size && memcmp(code + at, &value, sizeof value) == 0 && is_moved(code, at);
}

bool te_requests_permission_at(const uint8_t *code, size_t size, size_t at) {
  if (!moves(code, size, at, REQUEST)) return false;
  for (size_t near = at > REACH ? at - REACH : 0; near < at + REACH; near++)
    if (moves(code, size, near, TILE_DATA)) return true;
  return false;
}

static inline __m128i equals(const uint8_t *bytes, uint8_t mask, uint8_t value) {
  const __m128i kept = _mm_and_si128(_mm_loadu_si128((const __m128i *)bytes), _mm_set1_epi8((char)mask));
  return _mm_cmpeq_epi8(kept, _mm_set1_epi8((char)value));
}

/* A tile instruction has a three-byte VEX prefix for map 2, with W and L clear. */
size_t te_next_amx_candidate(const uint8_t *code, size_t size, size_t at) {
  for (; at + 18 <= size; at += 16) {
    const uint8_t *bytes = code + at;
    const __m128i request =
        _mm_and_si128(equals(bytes, 0xFF, REQUEST & 0xFF), equals(bytes + 1, 0xFF, REQUEST >> 8));
    const __m128i tile = _mm_and_si128(_mm_and_si128(equals(bytes, 0xFF, 0xC4), equals(bytes + 1, 0x1F, 2)),
                                       equals(bytes + 2, 0x84, 0));
    const uint32_t bits = (uint32_t)_mm_movemask_epi8(_mm_or_si128(request, tile));
    if (bits) return at + (size_t)__builtin_ctz(bits);
  }
  return at;
}

bool te_requests_tile_permission(const uint8_t *code, size_t size) {
  for (size_t at = te_next_amx_candidate(code, size, 0); at < size;
       at = te_next_amx_candidate(code, size, at + 1))
    if (te_requests_permission_at(code, size, at)) return true;
  return false;
}

/* The cpuinfo library, by itself and as PyTorch holds it. It denies AMX unless it sees AVX-512. */
bool te_detects_for_others(const char *name) {
  return strncmp(name, "libcpuinfo.so", 13) == 0 || strncmp(name, "libc10.so", 9) == 0;
}

uint32_t te_vector_encoding_length(const uint8_t *bytes, size_t size) {
  enum { VEX = 0xC4, EVEX = 0x62, MAP_WITH_IMMEDIATES = 3 };
  if (size < 5 || (bytes[0] != VEX && bytes[0] != EVEX)) return 0;
  const uint32_t map = bytes[1] & (bytes[0] == VEX ? 0x1F : 0x07), modrm_at = bytes[0] == VEX ? 4 : 5;
  if (map == 0 || map > 7 || modrm_at >= size) return 0;
  const uint32_t mod = bytes[modrm_at] >> 6, rm = bytes[modrm_at] & 7;
  const bool has_sib = mod != 3 && rm == 4;
  if (has_sib && modrm_at + 1 >= size) return 0;
  const uint32_t base = has_sib ? bytes[modrm_at + 1] & 7 : rm;
  const uint32_t displacement = mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
  const uint32_t length = modrm_at + 1 + has_sib + displacement + (map == MAP_WITH_IMMEDIATES);
  return length <= size ? length : 0;
}
