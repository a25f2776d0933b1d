/* An error message that is handed back to the caller, never printed. */
#ifndef TE_BASE_ERROR_H
#define TE_BASE_ERROR_H

#include <stdbool.h>

/* It starts with the place: "FILE:LINE: ", "FILE: byte N: " or "FILE: ". */
typedef struct te_error {
  char message[1024];
} te_error;

__attribute__((format(printf, 2, 3))) void te_error_set(te_error *error, const char *format, ...);

/* Puts text before the message. */
__attribute__((format(printf, 2, 3))) void te_error_prefix(te_error *error, const char *format, ...);

/* Sets the message and is false: `return TE_FAIL(error, ...)`. */
#define TE_FAIL(error, ...) (te_error_set(error, __VA_ARGS__), false)

#endif
