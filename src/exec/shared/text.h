/* Numbers and prefixes in text, for code that must do without errno and locales. */
#ifndef TE_EXEC_SHARED_TEXT_H
#define TE_EXEC_SHARED_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads a decimal number, and moves `text` past it and past a colon after it. */
static inline uint64_t te_read_field(const char **text) {
  uint64_t number = 0;
  for (; **text >= '0' && **text <= '9'; ++*text) number = number * 10 + (uint64_t)(**text - '0');
  *text += **text == ':';
  return number;
}

/* Like stpcpy, it returns the end of the text. */
static inline char *te_put_digits(char *text, uint64_t number, uint32_t base) {
  if (number >= base) text = te_put_digits(text, number / base, base);
  *text++ = "0123456789abcdef"[number % base];
  *text = '\0';
  return text;
}

static inline bool te_starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

enum { TE_DESCRIPTOR_PATH_BYTES = 32 };

static inline const char *te_descriptor_path(char path[TE_DESCRIPTOR_PATH_BYTES], int32_t descriptor) {
  te_put_digits(stpcpy(path, "/proc/self/fd/"), (uint32_t)descriptor, 10);
  return path;
}

#endif
