/* The lines of the source files that a trace names. */
#ifndef TE_DEBUG_TIMELINE_SOURCE_TEXT_H
#define TE_DEBUG_TIMELINE_SOURCE_TEXT_H

#include "base/list.h"

enum { TE_SOURCE_LINE_SIZE = 200 };

/* It keeps the file that was asked for last. All zero but for `trace_path` is empty. */
typedef struct te_source_text {
  const char *trace_path; /* a file that is not at its own path is looked for beside this one */
  TE_LIST(char *) directories;
  char *file, *text;
  TE_LIST(uint32_t) line_starts;
} te_source_text;

/* Another place to look. False when out of memory. */
bool te_source_add_directory(te_source_text *source, const char *directory, size_t length);

/* Copies a line, cut to fit and with tabs as spaces. False if there is no such file or line. */
bool te_source_line(te_source_text *source, const char *file, uint64_t line, char out[TE_SOURCE_LINE_SIZE]);
void te_source_text_free(te_source_text *source);

#endif
