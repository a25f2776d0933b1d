/* Reads a binary trace, one checked chunk at a time. */
#include "trace/binary.h"
#include "trace/chunk.h"
#include "trace/stretch.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

typedef struct reader {
  te_source source;
  FILE *stream;
  const char *name;
  ZSTD_DCtx *zstd;
  te_codec codec;
  const uint8_t *payload;
  uint64_t offset, chunk_offset, file_size, records;
  bool ended;
  te_stretches *stretches; /* NULL until they are needed */
  te_crc crc;
  uint8_t stored[TE_MAX_CHUNK_BYTES], raw[TE_MAX_CHUNK_BYTES];
} reader;

static bool refuse(const reader *in, uint64_t offset, const char *cause, te_error *error) {
  return TE_FAIL(error, "%s: byte %" PRIu64 ": %s", in->name, offset, cause);
}

static bool get_bytes(reader *in, uint8_t *into, size_t size, te_error *error) {
  const size_t got = fread(into, 1, size, in->stream);
  in->offset += got;
  return got == size ||
         refuse(in, in->offset, ferror(in->stream) ? strerror(errno) : "the trace is cut short", error);
}

static bool get_checked(reader *in, uint8_t *into, size_t size, te_error *error) {
  if (!get_bytes(in, into, size, error)) return false;
  te_crc_add(&in->crc, into, size);
  return true;
}

/* Leaves the chunk's payload in the codec. */
static bool get_chunk(reader *in, uint8_t header[TE_CHUNK_HEADER_BYTES], te_error *error) {
  const uint64_t start = in->chunk_offset = in->offset;
  if (!get_checked(in, header, TE_CHUNK_HEADER_BYTES, error)) return false;
  const uint64_t encoding = te_element_get(TILEEMU_U32, header, TE_CHUNK_ENCODING);
  const uint64_t stored = te_element_get(TILEEMU_U32, header, TE_CHUNK_STORED_SIZE);
  const uint64_t raw = te_element_get(TILEEMU_U32, header, TE_CHUNK_RAW_SIZE);
  if (stored > TE_MAX_CHUNK_BYTES || raw > TE_MAX_CHUNK_BYTES)
    return refuse(in, start, "the trace is damaged: a chunk is over 1 MiB", error);
  uint8_t check[4];
  if (!get_checked(in, in->stored, stored, error) || !get_bytes(in, check, sizeof check, error)) return false;
  if (te_element_get(TILEEMU_U32, check, 0) != in->crc.value)
    return refuse(in, start, "the trace is damaged: this chunk fails its checksum", error);
  const bool whole = encoding == TE_CHUNK_ZSTD
                         ? ZSTD_decompressDCtx(in->zstd, in->raw, raw, in->stored, stored) == raw
                         : encoding == TE_CHUNK_RAW && raw == stored;
  if (!whole) return refuse(in, start, "this chunk does not unpack to its stated size", error);
  uint8_t *payload = encoding == TE_CHUNK_ZSTD ? in->raw : in->stored;
  in->payload = payload;
  in->codec = (te_codec){.at = payload, .end = payload + raw};
  return true;
}

static bool check_end(reader *in, te_error *error) {
  if (in->codec.end - in->payload != sizeof(uint64_t) ||
      te_element_get(TILEEMU_U64, in->payload, 0) != in->records)
    return refuse(in, in->chunk_offset,
                  "the final chunk gives another number of records than the trace holds", error);
  in->ended = true;
  return getc(in->stream) == EOF ||
         refuse(in, in->offset, "there are bytes after the end of the trace", error);
}

static bool next_chunk(reader *in, te_error *error) {
  uint8_t header[TE_CHUNK_HEADER_BYTES];
  if (!get_chunk(in, header, error)) return false;
  if (memcmp(header, TE_TAG_RECORDS, 4) == 0) return true;
  in->codec.at = in->codec.end;
  if (memcmp(header, TE_TAG_END, 4) == 0) return check_end(in, error);
  const bool optional = header[0] >= 'a' && header[0] <= 'z';
  return optional ||
         refuse(in, in->chunk_offset, "unknown kind of chunk; a newer tileemu may know it", error);
}

static void locate(const te_source *source, te_error *error) {
  const reader *in = (const reader *)source;
  te_error_prefix(error, "%s: byte %" PRIu64 ": record %" PRIu64 ": ", in->name, in->chunk_offset,
                  in->records);
}

/* TE_NEXT_RECORD once the codec has one. */
__attribute__((noinline)) static te_next refill(reader *in, te_error *error) {
  while (in->codec.at == in->codec.end) {
    if (in->ended) return TE_NEXT_END;
    if (!next_chunk(in, error)) return TE_NEXT_ERROR;
  }
  return TE_NEXT_RECORD;
}

static te_next next(te_source *source, te_record *record, te_error *error) {
  reader *in = (reader *)source;
  const te_next found = in->codec.at == in->codec.end ? refill(in, error) : TE_NEXT_RECORD;
  if (found != TE_NEXT_RECORD) return found;
  in->records++;
  if (te_code_record(&in->codec, record)) return TE_NEXT_RECORD;
  te_error_set(error, "%s", in->codec.problem);
  locate(source, error);
  return TE_NEXT_ERROR;
}

static uint64_t run_ops(te_source *source, te_machine *machine, uint64_t most) {
  reader *in = (reader *)source;
  if (!in->stretches && !(in->stretches = calloc(1, sizeof *in->stretches))) return 0;
  const uint64_t done = te_run_stretches(in->stretches, &in->codec, machine, most);
  in->records += done;
  return done;
}

static double progress(const te_source *source) {
  const reader *in = (const reader *)source;
  if (in->file_size == 0 || in->codec.end == in->payload) return -1;
  const double within = (double)(in->codec.at - in->payload) / (double)(in->codec.end - in->payload);
  return ((double)in->chunk_offset + within * (double)(in->offset - in->chunk_offset)) /
         (double)in->file_size;
}

static void close_reader(te_source *source) {
  ZSTD_freeDCtx(((reader *)source)->zstd);
  free(((reader *)source)->stretches);
  free(source);
}

static bool check_header(reader *in, te_error *error) {
  uint8_t header[TE_FILE_HEADER_BYTES];
  if (!get_checked(in, header, sizeof header, error)) return false;
  if (memcmp(header, TE_MAGIC, TE_MAGIC_BYTES) != 0)
    return refuse(in, 0, "this is not a tileemu trace, or its start is damaged", error);
  const uint64_t version = te_element_get(TILEEMU_U32, header + TE_MAGIC_BYTES, 0);
  return version == TE_FORMAT_VERSION ||
         TE_FAIL(error, "%s: byte %d: format version %" PRIu64 " is unknown; this tileemu reads version %d",
                 in->name, TE_MAGIC_BYTES, version, TE_FORMAT_VERSION);
}

te_source *te_binary_open(FILE *stream, const char *name, te_error *error) {
  reader *in = malloc(sizeof *in);
  if (in) memset(in, 0, offsetof(reader, crc));
  if (!in || !(in->zstd = ZSTD_createDCtx())) {
    free(in);
    te_error_set(error, "%s: out of memory", name);
    return NULL;
  }
  in->source = (te_source){next, locate, progress, close_reader, run_ops};
  in->stream = stream;
  in->name = name;
  in->file_size = te_stream_size(stream);
  te_crc_init(&in->crc);
  if (check_header(in, error)) return &in->source;
  close_reader(&in->source);
  return NULL;
}

uint64_t te_stream_size(FILE *stream) {
  struct stat status;
  const int fd = fileno(stream);
  return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}
