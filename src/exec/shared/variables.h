/* What the parent tells a runtime of the program's variables, from symbols and debug information. */
#ifndef TE_EXEC_SHARED_VARIABLES_H
#define TE_EXEC_SHARED_VARIABLES_H

#include "observe/findings.h"

/* A static variable, by the addresses of its module's file; or a thread-local one, by its offset from FS.
 * Without a name, it is the room between two. */
typedef struct te_static_variable {
  uint64_t start, size;
  char name[TE_NAME_BYTES];
  uint8_t has_members; /* it is a struct of several */
} te_static_variable;

/* What frames are described by. The CFA is the stack pointer of the caller. */
typedef enum te_frame_base {
  TE_BASE_NONE,
  TE_BASE_RSP,
  TE_BASE_RBP,
  TE_BASE_RBX,
  TE_BASE_CFA,
  TE_BASE_COUNT
} te_frame_base;

/* A base plus an offset; or the word at that address. */
typedef struct te_frame_rule {
  int64_t offset;
  uint8_t base, loads;
} te_frame_rule;

typedef struct te_stack_variable {
  te_frame_rule address;
  uint64_t size;
  char name[TE_NAME_BYTES];
  uint8_t has_members; /* it is a struct of several */
} te_stack_variable;

/* A function's frame at one instruction. The outermost has no return address. */
typedef struct te_frame_layout {
  te_frame_rule cfa, return_address, rbp, rbx; /* the last two are the caller's */
  uint8_t is_signal;                           /* it returns to an instruction that follows no call */
  uint32_t count;
} te_frame_layout;

enum { TE_FRAME_VARIABLES = 64 }; /* the largest are kept */

typedef union te_variables_answer {
  te_static_variable variable;
  struct {
    te_frame_layout frame;
    te_stack_variable variables[TE_FRAME_VARIABLES];
  };
} te_variables_answer;

#endif
