/* Writes a binary trace. */
#include "trace/binary.h"
#include "trace/chunk.h"
#include "trace/codec.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { ZSTD_LEVEL = 1 };

struct te_writer {
  FILE *stream;
  const char *name;
  ZSTD_CCtx *zstd;
  te_codec codec;
  uint64_t records;
  te_crc crc;
  uint8_t raw[TE_MAX_CHUNK_BYTES], packed[TE_MAX_CHUNK_BYTES];
};

static bool put_bytes(te_writer *writer, const uint8_t *bytes, size_t size, te_error *error) {
  return fwrite(bytes, 1, size, writer->stream) == size ||
         TE_FAIL(error, "%s: cannot write: %s", writer->name, strerror(errno));
}

static bool put_checked(te_writer *writer, const uint8_t *bytes, size_t size, te_error *error) {
  te_crc_add(&writer->crc, bytes, size);
  return put_bytes(writer, bytes, size, error);
}

static bool put_chunk(te_writer *writer, const char *tag, size_t size, te_error *error) {
  const size_t packed = ZSTD_compressCCtx(writer->zstd, writer->packed, size, writer->raw, size, ZSTD_LEVEL);
  const bool compressed = !ZSTD_isError(packed);
  const size_t stored = compressed ? packed : size;
  uint8_t header[TE_CHUNK_HEADER_BYTES], check[4];
  memcpy(header, tag, 4);
  te_element_set(TILEEMU_U32, header, TE_CHUNK_ENCODING, compressed ? TE_CHUNK_ZSTD : TE_CHUNK_RAW);
  te_element_set(TILEEMU_U32, header, TE_CHUNK_STORED_SIZE, stored);
  te_element_set(TILEEMU_U32, header, TE_CHUNK_RAW_SIZE, size);
  if (!put_checked(writer, header, sizeof header, error) ||
      !put_checked(writer, compressed ? writer->packed : writer->raw, stored, error))
    return false;
  te_element_set(TILEEMU_U32, check, 0, writer->crc.value);
  return put_bytes(writer, check, sizeof check, error);
}

static void start_chunk(te_writer *writer) {
  writer->codec = (te_codec){.at = writer->raw, .end = writer->raw + sizeof writer->raw, .writing = true};
}

bool te_writer_flush(te_writer *writer, te_error *error) {
  const size_t size = (size_t)(writer->codec.at - writer->raw);
  start_chunk(writer);
  return size == 0 || put_chunk(writer, TE_TAG_RECORDS, size, error);
}

te_writer *te_writer_create(FILE *stream, const char *name, te_error *error) {
  te_writer *writer = calloc(1, sizeof *writer);
  if (!writer || !(writer->zstd = ZSTD_createCCtx())) {
    free(writer);
    te_error_set(error, "%s: out of memory", name);
    return NULL;
  }
  writer->stream = stream;
  writer->name = name;
  te_crc_init(&writer->crc);
  start_chunk(writer);
  uint8_t header[TE_FILE_HEADER_BYTES] = TE_MAGIC;
  te_element_set(TILEEMU_U32, header + TE_MAGIC_BYTES, 0, TE_FORMAT_VERSION);
  if (put_checked(writer, header, sizeof header, error)) return writer;
  te_writer_destroy(writer);
  return NULL;
}

bool te_writer_put(te_writer *writer, const te_record *record, te_error *error) {
  if (writer->codec.end - writer->codec.at < TE_MAX_CODED_BYTES && !te_writer_flush(writer, error))
    return false;
  te_record copy = *record;
  writer->records++;
  return te_code_record(&writer->codec, &copy) ||
         TE_FAIL(error, "%s: cannot encode a record: %s", writer->name, writer->codec.problem);
}

bool te_writer_finish(te_writer *writer, te_error *error) {
  if (!te_writer_flush(writer, error)) return false;
  te_element_set(TILEEMU_U64, writer->raw, 0, writer->records);
  return put_chunk(writer, TE_TAG_END, sizeof(uint64_t), error);
}

void te_writer_destroy(te_writer *writer) {
  if (writer) ZSTD_freeCCtx(writer->zstd);
  free(writer);
}
