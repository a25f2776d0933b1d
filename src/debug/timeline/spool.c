/* An append-only store of bytes that moves to a temporary file once it is large. */
#include "debug/timeline/spool.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_TAIL_BYTES = 1 << 16, TAIL_BYTES = 4 << 20, WINDOW_BYTES = 1 << 16 };

static const char *temporary_directory(void) {
  const char *directory = getenv("TMPDIR");
  return directory && *directory ? directory : "/tmp";
}

/* The file has no name, so it goes when the process does. */
static bool create_file(te_spool *spool) {
  char *path;
  if (asprintf(&path, "%s/tileemu-XXXXXX", temporary_directory()) < 0) return false;
  spool->file = mkstemp(path);
  if (spool->file >= 0) unlink(path);
  free(path);
  return spool->file >= 0;
}

static bool file_tail(te_spool *spool) {
  if (!spool->filed && !create_file(spool)) return false;
  for (size_t done = 0; done < TAIL_BYTES;) {
    const ssize_t written = write(spool->file, spool->tail + done, TAIL_BYTES - done);
    if (written < 0 && errno != EINTR) {
      if (!spool->filed) close(spool->file);
      return false;
    }
    if (written > 0) done += (size_t)written;
  }
  spool->filed += TAIL_BYTES;
  return true;
}

static bool make_room(te_spool *spool) {
  if (spool->tail_capacity == TAIL_BYTES) return file_tail(spool);
  const size_t capacity = spool->tail_capacity ? spool->tail_capacity * 2 : FIRST_TAIL_BYTES;
  uint8_t *tail = realloc(spool->tail, capacity);
  if (!tail) return false;
  spool->tail = tail;
  spool->tail_capacity = capacity;
  return true;
}

void te_spool_append(te_spool *spool, const void *bytes, size_t size) {
  const uint8_t *from = bytes;
  while (size && !spool->failure) {
    const size_t used = spool->size - spool->filed, room = spool->tail_capacity - used;
    if (!room) {
      if (!make_room(spool)) spool->failure = errno ? errno : ENOMEM;
      continue;
    }
    const size_t part = size < room ? size : room;
    memcpy(spool->tail + used, from, part);
    spool->size += part;
    from += part;
    size -= part;
  }
}

/* Windows are aligned, so that reading backward is as cheap as reading forward. */
static bool load_window(te_spool *spool, uint64_t offset) {
  if (offset - spool->window_start < spool->window_size) return true;
  if (!spool->window) spool->window = malloc(WINDOW_BYTES);
  if (!spool->window) return false;
  spool->window_start = offset - offset % WINDOW_BYTES;
  spool->window_size = 0;
  while (spool->window_size < WINDOW_BYTES) {
    const ssize_t got =
        pread(spool->file, spool->window + spool->window_size, WINDOW_BYTES - spool->window_size,
              (off_t)(spool->window_start + spool->window_size));
    if (got == 0) errno = EIO;
    if (got <= 0 && errno != EINTR) return false;
    if (got > 0) spool->window_size += (uint64_t)got;
  }
  return true;
}

void te_spool_read(te_spool *spool, uint64_t offset, void *into, size_t size) {
  uint8_t *to = into;
  if (!spool->failure && (offset > spool->size || size > spool->size - offset)) spool->failure = EIO;
  while (size && offset < spool->filed && !spool->failure) {
    if (!load_window(spool, offset)) {
      spool->failure = errno;
      break;
    }
    const size_t skipped = offset - spool->window_start;
    const size_t part = size < WINDOW_BYTES - skipped ? size : WINDOW_BYTES - skipped;
    memcpy(to, spool->window + skipped, part);
    to += part;
    offset += part;
    size -= part;
  }
  if (spool->failure)
    memset(to, 0, size);
  else if (size)
    memcpy(to, spool->tail + (offset - spool->filed), size);
}

bool te_spool_check(const te_spool *spool, te_error *error) {
  if (!spool->failure) return true;
  return TE_FAIL(error, "%s: cannot keep a temporary file: %s (TMPDIR names another directory)",
                 temporary_directory(), strerror(spool->failure));
}

void te_spool_free(te_spool *spool) {
  if (spool->filed) close(spool->file);
  free(spool->tail);
  free(spool->window);
  *spool = (te_spool){0};
}
