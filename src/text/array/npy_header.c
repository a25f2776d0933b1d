/* The header of an .npy file: a Python dictionary with the keys descr, fortran_order and shape. */
#include "text/array/npy_header.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 65535, DATA_ALIGNMENT = 64 };

static const char *skip_spaces(const char *at) {
  return at + strspn(at, " \t\r\n");
}

/* The start of a key's value, or NULL. */
static const char *find_value(const char *dictionary, const char *key) {
  const char *at = strstr(dictionary, key);
  if (!at) return NULL;
  at += strlen(key);
  if (*at != '\'' && *at != '"') return NULL;
  at = skip_spaces(at + 1);
  return *at == ':' ? skip_spaces(at + 1) : NULL;
}

static bool parse_type(const char *at, te_npy_header *header, te_error *error) {
  static const struct {
    const char *code;
    tileemu_type type;
  } known[] = {{"u1", TILEEMU_U8},  {"i1", TILEEMU_S8},   {"u2", TILEEMU_U16}, {"i2", TILEEMU_S16},
               {"u4", TILEEMU_U32}, {"i4", TILEEMU_S32},  {"u8", TILEEMU_U64}, {"i8", TILEEMU_S64},
               {"f2", TILEEMU_F16}, {"f4", TILEEMU_F32},  {"f8", TILEEMU_F64}, {"b1", TILEEMU_U8},
               {"V1", TILEEMU_U8},  {"V2", TILEEMU_BF16}, {"f1", TILEEMU_E5M2}};
  if (*at != '\'' && *at != '"') return TE_FAIL(error, "arrays of structures cannot be read");
  const char *code = at + 1 + (at[1] && strchr("<>|=", at[1]));
  header->big_endian = at[1] == '>';
  header->ml_dtypes = code[0] == 'V' || strncmp(code, "f1", 2) == 0;
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    if (strncmp(code, known[i].code, 2) != 0 || code[2] != *at) continue;
    header->type = known[i].type;
    return true;
  }
  const size_t length = strcspn(at + 1, "'\"");
  return TE_FAIL(error, "dtype '%.*s' cannot be read; save integers, or float16, float32 or float64",
                 length < 20 ? (int)length : 20, at + 1);
}

static bool parse_shape(const char *at, te_array_shape *shape) {
  if (*at != '(') return false;
  for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
    if (*at < '0' || *at > '9' || shape->rank == TE_MAX_RANK) return false;
    char *end;
    shape->extents[shape->rank++] = strtoull(at, &end, 10);
    at = skip_spaces(end + (*end == 'L')); /* Python 2 wrote that */
  }
  return true;
}

static bool parse_dictionary(const char *text, te_npy_header *header, te_error *error) {
  const char *type = find_value(text, "descr"), *order = find_value(text, "fortran_order"),
             *shape = find_value(text, "shape");
  if (!type || !order || !shape) return TE_FAIL(error, "the header lacks descr, fortran_order or shape");
  if (!parse_type(type, header, error)) return false;
  header->fortran_order = strncmp(order, "True", 4) == 0;
  if (!header->fortran_order && strncmp(order, "False", 5) != 0)
    return TE_FAIL(error, "fortran_order is neither True nor False");
  return parse_shape(shape, &header->shape) ||
         TE_FAIL(error, "the shape is not a tuple of at most %d sizes", TE_MAX_RANK);
}

bool te_npy_read_header(FILE *stream, te_npy_header *header, te_error *error) {
  *header = (te_npy_header){0};
  uint8_t version[2], size[4] = {0};
  if (fread(version, sizeof version, 1, stream) != 1) return TE_FAIL(error, "the header is cut short");
  if (version[0] < 1 || version[0] > 3)
    return TE_FAIL(error, ".npy version %u is unknown; 1 to 3 can be read", version[0]);
  if (fread(size, version[0] == 1 ? 2 : 4, 1, stream) != 1) return TE_FAIL(error, "the header is cut short");
  const uint64_t length = te_element_get(TILEEMU_U32, size, 0);
  if (length > LONGEST_HEADER)
    return TE_FAIL(error, "the header claims %" PRIu64 " bytes, which is over %d", length, LONGEST_HEADER);
  char text[LONGEST_HEADER + 1];
  if (fread(text, 1, length, stream) != length) return TE_FAIL(error, "the header is cut short");
  text[length] = '\0';
  return parse_dictionary(text, header, error);
}

void te_npy_write_header(FILE *stream, tileemu_type type, const te_array_shape *shape) {
  const te_type_info *info = &te_types[type];
  const bool numpy_float = info->type_class == TE_FLOAT && info->bits >= 16 && type != TILEEMU_BF16;
  const char *kind = numpy_float ? "f" : info->type_class == TE_SIGNED && info->bits >= 8 ? "i" : "u";
  char text[TE_MAX_RANK * 22 + 128];
  int length = sprintf(text, "{'descr': '%c%s%d', 'fortran_order': False, 'shape': (",
                       info->bits > 8 ? '<' : '|', kind, (info->bits + 7) / 8);
  for (uint32_t i = 0; i < shape->rank; i++)
    length += sprintf(text + length, "%" PRIu64 ", ", shape->extents[i]);
  length += sprintf(text + length, "), }");
  const int preamble = TE_NPY_MAGIC_BYTES + 4;
  const int padded = (preamble + length + DATA_ALIGNMENT) / DATA_ALIGNMENT * DATA_ALIGNMENT - preamble;
  fprintf(stream, "%s%c%c%c%c%-*s\n", TE_NPY_MAGIC, 1, 0, padded & 0xFF, padded >> 8, padded - 1, text);
}
