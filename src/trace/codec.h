/* Records to bytes and back. Each field is named once, in a function that runs in either direction, so the
 * writer cannot produce what the reader would refuse. */
#ifndef TE_TRACE_CODEC_H
#define TE_TRACE_CODEC_H

#include "observe/record.h"
#include <stddef.h>

enum { TE_MAX_NAME_BYTES = 4096, TE_MAX_CODED_BYTES = TE_MAX_RECORD_BYTES + 256 };

/* What is delta-coded starts afresh in each chunk. */
typedef struct te_codec {
  uint8_t *at, *end;
  bool writing;
  const char *problem; /* the first thing that was wrong, or NULL */
  te_site site;
  uint64_t tile_address[TE_TILES], data_address, xe_base;
  te_location location;
} te_codec;

/* Reading fills `record`, which then points into the bytes; writing needs TE_MAX_CODED_BYTES of room. */
bool te_code_record(te_codec *codec, te_record *record);

void te_code_xe_operands(te_codec *codec, te_op *op);

static inline void te_codec_require(te_codec *codec, bool condition, const char *problem) {
  if (!condition && !codec->problem) codec->problem = problem;
}

uint64_t te_code_long_number(te_codec *codec, uint64_t value);

/* Each of these writes `value` and returns it, or ignores it and returns what it reads: use them as
 * `field = te_code_number(codec, field)`. After a problem they return 0. */
static inline uint64_t te_code_number(te_codec *codec, uint64_t value) {
  if (!codec->writing && codec->at < codec->end && *codec->at < 0x80) return *codec->at++;
  return te_code_long_number(codec, value);
}

static inline uint32_t te_code_up_to(te_codec *codec, uint32_t value, uint32_t largest, const char *problem) {
  const uint64_t coded = te_code_number(codec, value);
  te_codec_require(codec, coded <= largest, problem);
  return coded <= largest ? (uint32_t)coded : 0;
}

static inline uint32_t te_code_u32(te_codec *codec, uint32_t value) {
  return te_code_up_to(codec, value, UINT32_MAX, "a number is over 32 bits");
}

static inline bool te_code_flag(te_codec *codec, bool value) {
  return te_code_up_to(codec, value, 1, "a flag is neither 0 nor 1") != 0;
}

static inline tileemu_type te_code_type(te_codec *codec, tileemu_type type) {
  return (tileemu_type)te_code_up_to(codec, type, TE_TYPE_COUNT - 1, "unknown type");
}

static inline int64_t te_code_signed(te_codec *codec, int64_t value) {
  const uint64_t coded = te_code_number(codec, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
  return (int64_t)(coded >> 1 ^ -(coded & 1));
}

/* A value as its difference from `*previous`, which it then replaces. */
static inline uint64_t te_code_delta(te_codec *codec, uint64_t value, uint64_t *previous) {
  return *previous += (uint64_t)te_code_signed(codec, (int64_t)(value - *previous));
}

#endif
