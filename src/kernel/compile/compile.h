/* A kernel: one function of a spir64 module, compiled for the host. */
#ifndef TE_KERNEL_COMPILE_COMPILE_H
#define TE_KERNEL_COMPILE_COMPILE_H

#include "base/list.h"
#include "kernel/compile/jit.h"
#include "kernel/run/worker.h"

typedef enum te_parameter_kind {
  TE_PARAMETER_VALUE,
  TE_PARAMETER_BUFFER,
  TE_PARAMETER_LOCAL,
  TE_PARAMETER_OTHER /* an image, a sampler or a structure */
} te_parameter_kind;

typedef struct te_parameter {
  te_parameter_kind kind;
  char name[64], type_name[64];
  bool read_only;
  bool typed;        /* `type` and `components` are known */
  tileemu_type type; /* of the value, or of what the pointer points to */
  uint32_t components;
  uint64_t local_bytes; /* of an MLIR work-group attribution */
} te_parameter;

/* All zero is empty, and it must not move. Once it is compiled, running it changes nothing in it. */
typedef struct te_kernel {
  te_device *device;
  te_jit jit;
  LLVMValueRef function; /* until it is compiled */
  char *name;
  te_parameter *parameters;
  uint32_t parameter_count;
  uint32_t required_local[3];   /* zero if any will do */
  TE_LIST(te_buffer) variables; /* constants and program-scope variables, which lie in the code */
  te_dispatch dispatch;         /* without arguments and range */
} te_kernel;

/* Finds a kernel in bitcode or IR text, and describes it. `name` may be NULL if there is only one. After a
 * failure, here or below, the caller still frees the kernel. */
bool te_kernel_open(te_kernel *kernel, te_device *device, const char *path, const void *bytes, size_t size,
                    const char *name, te_error *error);

bool te_kernel_compile(te_kernel *kernel, te_error *error);

/* Whether the kernel and the device can take these work-groups. */
bool te_kernel_accepts(const te_kernel *kernel, const uint64_t local[3], te_error *error);

/* Sets the error, with the kernel's place, and returns false. */
__attribute__((format(printf, 3, 4))) bool te_kernel_fail(const te_kernel *kernel, te_error *error,
                                                          const char *format, ...);
void te_kernel_free(te_kernel *kernel);

#endif
