/* A kernel: one function of a spir64 module, compiled for the host. */
#ifndef TE_KERNEL_COMPILE_COMPILE_H
#define TE_KERNEL_COMPILE_COMPILE_H

#include "kernel/compile/program.h"
#include "kernel/run/worker.h"

typedef enum te_parameter_kind {
  TE_PARAMETER_VALUE,
  TE_PARAMETER_BUFFER,
  TE_PARAMETER_LOCAL,
  TE_PARAMETER_STRUCTURE,
  TE_PARAMETER_OTHER /* an image or a sampler */
} te_parameter_kind;

typedef struct te_parameter {
  te_parameter_kind kind;
  char name[64], type_name[64];
  bool is_constant;                         /* it points to constant memory */
  bool read_only, is_restrict, is_volatile; /* the qualifiers of a pointer */
  bool typed;                               /* `type` and `components` are known */
  tileemu_type type;                        /* of the value, or of what the pointer points to */
  uint32_t components;
  uint64_t bytes;       /* of the argument */
  uint64_t local_bytes; /* of an MLIR work-group attribution */
} te_parameter;

/* All zero is empty, and it must not move. Once it is compiled, running it changes nothing in it. */
typedef struct te_kernel {
  te_device *device;
  te_kernel_program *program;
  te_jit jit;
  LLVMValueRef function; /* until it is compiled */
  char *name, *title;    /* its symbol, and what messages call it */
  te_parameter *parameters;
  uint32_t parameter_count;
  uint32_t required_local[3]; /* zero if any will do */
  uint32_t required_lanes;
  uint32_t local_hint[3];
  char type_hint[24];     /* such as "float4", or empty */
  bool uniform;           /* its work-groups must divide the range */
  bool is_spirv;          /* it has come through the translator */
  te_variables variables; /* its constants */
  te_dispatch dispatch;   /* without arguments and range */
} te_kernel;

/* Finds a kernel, and describes it. `name` may be NULL if there is only one. After a
 * failure, here or below, the caller still frees the kernel. */
bool te_kernel_open(te_kernel *kernel, te_kernel_program *program, const char *name, te_error *error);

bool te_kernel_compile(te_kernel *kernel, te_error *error);

/* Whether the kernel and the device can take these work-groups. */
bool te_kernel_accepts(const te_kernel *kernel, const uint64_t local[3], te_error *error);

/* Sets the error, with the kernel's place, and returns false. */
__attribute__((format(printf, 3, 4))) bool te_kernel_fail(const te_kernel *kernel, te_error *error,
                                                          const char *format, ...);
void te_kernel_free(te_kernel *kernel);

#endif
