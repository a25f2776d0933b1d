/* The binary container: damage of every kind is refused, and what the format allows is not. */
#include "trace/binary.h"
#include "lib/harness.h"
#include "text/open.h"
#include <stdlib.h>

static uint8_t file[1 << 16];
static size_t size;
static uint32_t crc;
static te_error error;

/* The number of records, or -1 if the bytes are refused. */
static int64_t count_records(size_t length) {
  FILE *stream = fmemopen(file, length, "rb");
  te_trace trace;
  if (!te_trace_open_stream(&trace, stream, "t.bin", &TE_DEFAULT_LIMITS, &error)) return -1;
  te_record record;
  te_next next;
  int64_t count = 0;
  while ((next = trace.source->next(trace.source, &record, &error)) == TE_NEXT_RECORD) count++;
  te_trace_close(&trace);
  return next == TE_NEXT_END ? count : -1;
}

static void read_frozen_trace(void) {
  char path[4096];
  const char *top = getenv("TOP_SRCDIR");
  snprintf(path, sizeof path, "%s/traces/frozen/version1.bin", top ? top : "..");
  FILE *stream = fopen(path, "rb");
  ck_assert_ptr_nonnull(stream);
  size = fread(file, 1, sizeof file, stream);
  fclose(stream);
  ck_assert_int_gt(count_records(size), 50);
}

static void must_refuse(size_t length, const char *damage, size_t place) {
  if (count_records(length) >= 0 || strncmp(error.message, "t.bin:", 6) != 0)
    ck_abort_msg("%s %zu", damage, place);
}

START_TEST(every_truncation_is_refused) {
  read_frozen_trace();
  for (size_t length = 1; length < size; length++) must_refuse(length, "cut at byte", length);
  must_refuse(size + 1, "a byte too many at", size);
}
END_TEST

START_TEST(every_flipped_bit_is_refused) {
  read_frozen_trace();
  for (size_t bit = 0; bit < 8 * size; bit++) {
    file[bit / 8] ^= (uint8_t)(1 << bit % 8);
    must_refuse(size, "flipped bit", bit);
    file[bit / 8] ^= (uint8_t)(1 << bit % 8);
  }
}
END_TEST

/* What follows writes a trace from docs/trace-formats.md alone. */

static void put(const void *bytes, size_t count) {
  memcpy(file + size, bytes, count);
  for (; count; count--) {
    crc ^= file[size++];
    for (uint32_t bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78;
  }
}

static void begin(uint32_t version) {
  size = 0;
  crc = UINT32_MAX;
  put("\x89TEMU\r\n\x1A", 8);
  put(&version, 4);
}

static void chunk(const char *tag, const void *payload, uint32_t count) {
  put(tag, 4);
  put((uint32_t[]){0, count, count}, 12);
  put(payload, count);
  memcpy(file + size, &(uint32_t){~crc}, 4);
  size += 4;
}

static int64_t finish(uint64_t records) {
  chunk("DONE", &records, 8);
  return count_records(size);
}

static const uint8_t tilerelease[] = {0, 2, 0}, tilezero_7[] = {0, 3, 0, 7};

START_TEST(an_optional_chunk_is_skipped) {
  begin(1);
  chunk("RECS", tilerelease, sizeof tilerelease);
  chunk("note", "hello", 5);
  chunk("RECS", tilezero_7, sizeof tilezero_7);
  ck_assert_int_eq(finish(2), 2);
}
END_TEST

static void refused_for(int64_t count, const char *cause) {
  ck_assert_msg(count < 0 && strstr(error.message, cause), "%s", error.message);
}

START_TEST(a_sound_checksum_is_not_enough) {
  begin(2);
  refused_for(finish(0), "byte 8: format version 2 is unknown");
  begin(1);
  chunk("NEWS", "hello", 5);
  refused_for(finish(0), "byte 12: unknown kind of chunk");
  begin(1);
  chunk("RECS", tilerelease, sizeof tilerelease);
  refused_for(finish(2), "another number of records");
  begin(1);
  chunk("RECS", tilezero_7, sizeof tilezero_7 - 1);
  refused_for(finish(1), "record 1: a record runs past the end");
  begin(1);
  chunk("RECS", (const uint8_t[]){0, 3, 0, 8}, 4);
  refused_for(finish(1), "a tile number is over 7");
  begin(1);
  chunk("note", "hello", 5);
  size = 12; /* the chunk is lost, but the running checksum has seen it */
  refused_for(finish(0), "fails its checksum");
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, every_truncation_is_refused);
  tcase_add_test(tests, every_flipped_bit_is_refused);
  tcase_add_test(tests, an_optional_chunk_is_skipped);
  tcase_add_test(tests, a_sound_checksum_is_not_enough);
}
