/* The framing of a binary trace, shared by its reader and its writer. */
#ifndef TE_TRACE_CHUNK_H
#define TE_TRACE_CHUNK_H

#include <stddef.h>
#include <stdint.h>

#define TE_MAGIC "\x89TEMU\r\n\x1A"
#define TE_TAG_RECORDS "RECS"
#define TE_TAG_END "DONE"

enum {
  TE_FORMAT_VERSION = 1,
  TE_MAGIC_BYTES = 8,
  TE_FILE_HEADER_BYTES = 12,
  TE_CHUNK_HEADER_BYTES = 16,
  TE_MAX_CHUNK_BYTES = 1 << 20
};

/* The 32-bit fields of a chunk's header, after its tag. */
typedef enum te_chunk_field { TE_CHUNK_ENCODING = 1, TE_CHUNK_STORED_SIZE, TE_CHUNK_RAW_SIZE } te_chunk_field;

typedef enum te_chunk_encoding { TE_CHUNK_RAW, TE_CHUNK_ZSTD } te_chunk_encoding;

/* A running CRC32C. Each chunk's covers the file so far, so a lost or moved chunk is caught too. */
typedef struct te_crc {
  uint32_t value;
  uint32_t table[8][256];
} te_crc;

void te_crc_init(te_crc *crc);
void te_crc_add(te_crc *crc, const uint8_t *bytes, size_t size);

#endif
