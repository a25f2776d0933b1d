/* Recognises the array formats that cannot be read, so that none is taken for raw bytes. */
#ifndef TE_TEXT_ARRAY_FORMATS_H
#define TE_TEXT_ARRAY_FORMATS_H

#include <stddef.h>

enum { TE_FORMAT_SAMPLE_BYTES = 4096 };

/* From a file's extension, without the dot, and its first bytes: words such as "a safetensors file", or NULL
 * if it can be raw. */
const char *te_foreign_format(const char *extension, const char *sample, size_t size);

#endif
