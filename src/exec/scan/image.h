/* An ELF file as `scan` needs it: its code, and where functions start. Nothing in the file is trusted. */
#ifndef TE_EXEC_SCAN_IMAGE_H
#define TE_EXEC_SCAN_IMAGE_H

#include "base/error.h"
#include "base/list.h"
#include <stddef.h>
#include <stdint.h>

/* In a relocatable object every section starts at 0, so there an address is an offset in the file. */
typedef struct te_code_span {
  const uint8_t *bytes;
  uint64_t address, size;
} te_code_span;

typedef struct te_function_start {
  uint64_t address;
  const char *name; /* NULL if only the unwind table knows it */
} te_function_start;

typedef struct te_image {
  const uint8_t *bytes;
  size_t size;
  bool is_mapped;
  TE_LIST(te_code_span) spans;
  TE_LIST(te_function_start) functions; /* by address, one for each */
} te_image;

/* Close it whatever the result. The second borrows the bytes. */
bool te_image_open(te_image *image, const char *path, te_error *error);
bool te_image_read(te_image *image, const uint8_t *bytes, size_t size, te_error *error);
void te_image_close(te_image *image);

#endif
