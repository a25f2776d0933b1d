/* The --arg values of a kernel: arrays in and out, local memory and scalars. */
#ifndef TE_LAUNCH_ARGUMENTS_H
#define TE_LAUNCH_ARGUMENTS_H

#include "base/output.h"
#include "kernel/compile/compile.h"
#include "kernel/source/tool.h"
#include "text/array/npy.h"

typedef struct te_argument {
  uint8_t value[16 * sizeof(uint64_t)]; /* what the kernel is passed */
  uint8_t *structure;                   /* or that */
  char *path;                           /* of an array */
  uint8_t *bytes;
  tileemu_type type;
  te_array_shape shape;
  te_output output; /* open if the array is to be saved */
} te_argument;

/* All zero is empty. */
typedef struct te_arguments {
  te_argument *items;
  void *values[TE_MAX_PARAMETERS]; /* as te_dispatch takes them */
  uint32_t count;
} te_arguments;

/* Checks each text against its parameter and loads the arrays. The dispatch gets them, with their local
 * memory. After a failure the caller still frees the arguments. */
bool te_arguments_bind(te_arguments *arguments, const te_kernel *kernel, const te_words *texts,
                       te_dispatch *dispatch, te_error *error);

bool te_arguments_save(te_arguments *arguments, te_error *error);

/* An array that was not saved leaves its file as it was. */
void te_arguments_free(te_arguments *arguments);

#endif
