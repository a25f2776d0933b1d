/* Recognises the array formats that cannot be read, so that none is taken for raw bytes. */
#include "text/array/formats.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A signature of under three bytes would be met by chance in raw data. */
static const struct {
  const char *name;
  const char *extensions; /* with spaces between them */
  const char *signatures[4];
} formats[] = {
    {"a PyTorch file", "pt pth ckpt", {"\x80\2\x8A\12"}},
    {"a zip or .npz archive", "npz zip", {"PK\3\4"}},
    {"a safetensors file", "safetensors", {0}},
    {"a pickle", "pkl pickle joblib", {"\x80\2cnumpy", "\x80\3cnumpy", "\x80\4\x95", "\x80\5\x95"}},
    {"a MATLAB file", "mat", {"MATLAB "}},
    {"an HDF5 or netCDF file", "h5 hdf5 nc", {"\x89HDF"}},
    {"a GGUF file", "gguf", {"GGUF"}},
    {"an ONNX or protobuf file", "onnx pb", {0}},
    {"a Parquet or Arrow file", "parquet arrow feather", {"PAR1", "ARROW1"}},
    {"a spreadsheet", "xls xlsx ods", {"\xD0\xCF\x11\xE0"}},
    {"a picture", "png jpg jpeg bmp tif tiff", {"\x89PNG"}},
    {"compressed or an archive",
     "gz tgz zst xz bz2 tar",
     {"\x1F\x8B\10", "\x28\xB5\x2F\xFD", "\3757zXZ", "BZh9"}},
    {"CSV text", "csv tsv", {0}},
    {"text", "txt text json mtx hex", {0}},
};

static bool is_listed(const char *list, const char *word) {
  for (const char *at = list; *at; at += strspn(at, " ")) {
    const size_t length = strcspn(at, " ");
    if (strlen(word) == length && strncasecmp(at, word, length) == 0) return true;
    at += length;
  }
  return false;
}

/* Raw bytes can all be printable too, so most of the words must be numbers. */
static bool is_list_of_numbers(const char *sample, size_t size) {
  const bool utf16 = size >= 2 && (memcmp(sample, "\xFF\xFE", 2) == 0 || memcmp(sample, "\xFE\xFF", 2) == 0);
  char text[TE_FORMAT_SAMPLE_BYTES + 1], *end = text, *rest;
  for (const char *at = sample; at < sample + size; at++) {
    if (utf16 && !*at) continue;
    if ((unsigned char)*at < ' ' && *at != '\t' && *at != '\n' && *at != '\r') return false;
    *end++ = *at;
  }
  *end = '\0';
  size_t numbers = 0, words = 0;
  for (char *word = text; (word = strtok_r(word, " \t\r\n,;|[]{}\"", &rest)); word = NULL, words++) {
    (void)strtod(word, &end);
    numbers += !*end;
  }
  return numbers >= 2 && 2 * numbers >= words;
}

const char *te_foreign_format(const char *extension, const char *sample, size_t size) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (is_listed(formats[i].extensions, extension)) return formats[i].name;
    for (size_t j = 0; j < sizeof formats->signatures / sizeof(char *) && formats[i].signatures[j]; j++) {
      const size_t length = strlen(formats[i].signatures[j]);
      if (size >= length && memcmp(sample, formats[i].signatures[j], length) == 0) return formats[i].name;
    }
  }
  /* The 64-bit length of a JSON object, and then the object. */
  if (size >= 10 && memcmp(sample + 4, "\0\0\0\0{\"", 6) == 0) return "a safetensors file";
  return is_list_of_numbers(sample, size) ? "a list of numbers as text" : NULL;
}
