/* An error message that is handed back to the caller, never printed. */
#include "base/error.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void te_error_set(te_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

void te_error_prefix(te_error *error, const char *format, ...) {
  te_error joined;
  va_list arguments;
  va_start(arguments, format);
  /* A long place must leave room for the cause. */
  vsnprintf(joined.message, sizeof joined.message / 2, format, arguments);
  va_end(arguments);
  const size_t used = strlen(joined.message);
  const size_t kept = strnlen(error->message, sizeof joined.message - 1 - used);
  memcpy(joined.message + used, error->message, kept);
  joined.message[used + kept] = '\0';
  *error = joined;
}
