/* Program binaries: a header, and bitcode. One is good only for the build of tileemu that made it. */
#include "config.h"
#include "opencl/program/program.h"
#include "trace/chunk.h"
#include <llvm/Config/llvm-config.h>

static const char maker[64] = PACKAGE_STRING ", LLVM " LLVM_VERSION_STRING;

typedef struct header {
  char maker[sizeof maker];
  uint32_t checksum; /* of all that follows it, since LLVM does not survive damaged bitcode */
  cl_program_binary_type type;
  char name[sizeof(((cl_program)NULL)->name)];
} header;

static uint32_t checksum_of(const uint8_t *binary, size_t size) {
  te_crc crc;
  te_crc_init(&crc);
  te_crc_add(&crc, binary + offsetof(header, type), size - offsetof(header, type));
  return crc.value;
}

size_t te_cl_write_binary(cl_program program, uint8_t *binary) {
  const size_t size = program->bitcode.bytes ? sizeof(header) + program->bitcode.size : 0;
  if (!binary || !size) return size;
  header start = {.type = program->type};
  memcpy(start.maker, maker, sizeof maker);
  memcpy(start.name, program->name, sizeof start.name);
  memcpy(binary, &start, sizeof start);
  memcpy(binary + sizeof start, program->bitcode.bytes, program->bitcode.size);
  start.checksum = checksum_of(binary, size);
  memcpy(binary, &start, sizeof start);
  return size;
}

cl_int te_cl_read_binary(cl_program program, const uint8_t *binary, size_t size, te_error *error) {
  header start = {0};
  if (size > sizeof start) memcpy(&start, binary, sizeof start);
  const bool is_ours = memcmp(start.maker, maker, sizeof maker) == 0;
  if (!is_ours || start.checksum != checksum_of(binary, size)) {
    te_error_set(
        error, "a program binary of %zu bytes %s", size,
        is_ours ? "is damaged"
                : "is not from this build of tileemu, which runs OpenCL C and SPIR-V but no native Xe code");
    return CL_INVALID_BINARY;
  }
  program->type = start.type;
  memcpy(program->name, start.name, sizeof start.name - 1);
  return te_blob_copy(&program->bitcode, binary + sizeof start, size - sizeof start) ? CL_SUCCESS
                                                                                     : CL_OUT_OF_HOST_MEMORY;
}
