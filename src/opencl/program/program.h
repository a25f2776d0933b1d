/* Programs and their kernels. */
#ifndef TE_OPENCL_PROGRAM_H
#define TE_OPENCL_PROGRAM_H

#include "kernel/compile/compile.h"
#include "kernel/source/spirv.h"
#include "opencl/driver.h"

/* A kernel of a built program. It is compiled for the host when it is first needed. */
typedef struct te_cl_code {
  struct te_cl_code *next;
  te_kernel kernel;
  bool tried, is_compiled;
  char *refusal; /* why it could not be; NULL when out of memory */
} te_cl_code;

typedef struct te_cl_argument {
  bool is_set;
  cl_mem buffer;  /* or NULL; it is not held */
  uint64_t value; /* the address for a pointer, or the size of local memory */
  uint8_t *bytes; /* of any other */
} te_cl_argument;

typedef enum te_cl_origin {
  TE_CL_FROM_SOURCE,
  TE_CL_FROM_IL,
  TE_CL_FROM_BINARY,
  TE_CL_FROM_LINK
} te_cl_origin;

/* NOLINTBEGIN(bugprone-reserved-identifier): the API names these */
struct _cl_program {
  te_cl_object object;
  te_cl_origin origin;
  te_blob given; /* the source or the SPIR-V */
  TE_LIST(te_spec_constant) constants;
  char name[256]; /* what messages call its file */

  cl_build_status status;
  cl_program_binary_type type;
  char *options, *log; /* or NULL */
  te_blob bitcode;

  te_kernel_program module; /* open once it is an executable */
  te_cl_code *codes;
  uint64_t kernel_count; /* of the kernel objects that are alive */
  bool is_wrecked;       /* LLVM gave up in the middle of the module, which must not be touched again */
};

struct _cl_kernel {
  te_cl_object object;
  cl_program program;
  te_cl_code *code;
  te_cl_argument *arguments;
};
/* NOLINTEND(bugprone-reserved-identifier) */

/* program.c. NULL when out of memory. */
cl_program te_cl_create_program(cl_context context, te_cl_origin origin);

/* program.c. Forgets the module and its kernels' code. */
void te_cl_close_module(cl_program program);

static inline bool te_cl_is_executable(cl_program program) {
  return program->status == CL_BUILD_SUCCESS && program->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

/* binary.c. `binary` may be NULL, to learn the size. */
size_t te_cl_write_binary(cl_program program, uint8_t *binary);
cl_int te_cl_read_binary(cl_program program, const uint8_t *binary, size_t size, te_error *error);

typedef struct te_cl_headers {
  cl_uint count;
  const cl_program *programs;
  const char **names;
} te_cl_headers;

/* source.c. Names the program after the file that its source came from, if that can be found. */
void te_cl_name_source(cl_program program);

/* source.c. It needs no lock. */
bool te_cl_compile_source(cl_program program, const te_words *options, const te_cl_headers *headers,
                          FILE *log, te_blob *bitcode, te_error *error);

/* llvm.c. Runs `work`, which calls LLVM on the program's behalf. False, with the error, if either gives up.
 */
bool te_cl_use_llvm(cl_program program, bool (*work)(void *context, te_error *error), void *context,
                    te_error *error);

/* llvm.c. Reads the bitcode. */
bool te_cl_open_module(cl_program program, te_error *error);

/* llvm.c. Compiles the kernel, the first time. False if it is refused. */
bool te_cl_compile_kernel(cl_kernel kernel);

#endif
