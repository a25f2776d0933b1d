/* The runtime's side of the session. Other processes use it too, and may die at any point, so it has no lock.
 */
#include "exec/runtime/channel.h"
#include "num/backend.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { NO_SLOT = UINT32_MAX, PATIENCE_MILLISECONDS = 200 };

static _Atomic bool process_counted;

static uint64_t parse_number(const char **text) {
  uint64_t number = 0;
  for (; **text >= '0' && **text <= '9'; ++*text) number = number * 10 + (uint64_t)(**text - '0');
  if (**text == ':') ++*text;
  return number;
}

/* The name is "SEGMENT:PARENT:TARGET". */
void te_channel_open(const char *name) {
  if (!name) name = "";
  const uint64_t segment = parse_number(&name), parent = parse_number(&name), target = parse_number(&name);
  const int64_t address = parent ? TE_SYSTEM(shmat, segment) : -EINVAL;
  te_session *session = te_system_failed(address) ? NULL : te_pointer((uint64_t)address);
  if (session && (session->magic != TE_SESSION_MAGIC || (uint64_t)session->parent != parent)) {
    TE_SYSTEM(shmdt, te_address(session));
    session = NULL;
  }
  if (!session) {
    session = te_map_pages(sizeof *session);
    session->options.settings.target = target <= TILEEMU_DMR ? (tileemu_target)target : TILEEMU_SPR;
    session->options.settings.backend = te_backend_best();
    session->closed = true;
  }
  const size_t rings = session->options.record ? (size_t)TE_SESSION_SLOTS * TE_RING_BYTES : 0;
  TE_SYSTEM(madvise, te_address(session), sizeof *session + rings, MADV_DONTDUMP);
  te_runtime.session = session;
  te_runtime.options = session->options;
}

void te_channel_flag(te_session_flag flag) {
  if (!(te_runtime.session->flags & flag)) atomic_fetch_or(&te_runtime.session->flags, flag);
}

static bool is_alive(int32_t process) {
  return TE_SYSTEM(kill, (uint64_t)process, 0) != -ESRCH;
}

static bool parent_listens(void) {
  return !te_runtime.session->closed && !(te_runtime.session->lifeline.word & FUTEX_OWNER_DIED);
}

static void nap(void) {
  _Atomic uint32_t never = 0;
  te_futex_wait(&never, 0, 1);
}

static te_mailbox *take_mailbox(void) {
  for (; parent_listens(); nap()) {
    for (uint32_t i = 0; i < TE_SESSION_MAILBOXES; i++) {
      te_mailbox *mailbox = &te_runtime.session->mailboxes[i];
      uint32_t expected = TE_MAILBOX_FREE;
      if (atomic_compare_exchange_strong(&mailbox->state, &expected, TE_MAILBOX_WRITING)) return mailbox;
    }
  }
  return NULL;
}

bool te_channel_send(te_message *message) {
  te_mailbox *mailbox = te_runtime.session ? take_mailbox() : NULL;
  if (!mailbox) return false;
  message->process = (int32_t)TE_SYSTEM(getpid, 0);
  mailbox->message = *message;
  const uint32_t answers = mailbox->answers;
  mailbox->state = TE_MAILBOX_POSTED;
  te_futex_raise(&te_runtime.session->doorbell);
  while (mailbox->answers == answers) {
    if (!parent_listens()) return false;
    te_futex_wait(&mailbox->answers, answers, PATIENCE_MILLISECONDS);
  }
  return true;
}

bool te_channel_send_text(te_message_kind kind, te_site site, const char *text) {
  te_message message = {.kind = kind, .site = site, .text = ""};
  memcpy(message.text, text, strnlen(text, sizeof message.text - 1));
  return te_channel_send(&message);
}

void te_fatal(te_site site, const char *reason) {
  if (!te_channel_send_text(TE_MESSAGE_FATAL, site, reason)) {
    const char *const parts[] = {"tileemu: ", reason, "\n"};
    for (uint32_t i = 0; i < 3; i++) TE_SYSTEM(write, 2, te_address(parts[i]), strlen(parts[i]));
  }
  for (;;) TE_SYSTEM(exit_group, TE_EXIT_EMULATOR);
}

/* Takes the next index of a table, or returns `limit` if it is full. */
static uint32_t take_index(_Atomic uint32_t *count, uint32_t limit) {
  return *count < limit ? te_at_most(atomic_fetch_add(count, 1), limit) : limit;
}

/* It changes when a program is rebuilt. 0 if the file is gone. */
static uint64_t version_of(const char *path) {
  struct stat file = {0};
  if (TE_SYSTEM(stat, te_address(path), te_address(&file)) != 0) return 0;
  const uint64_t parts[] = {file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                            (uint64_t)file.st_mtim.tv_nsec};
  uint64_t version = 0;
  for (uint32_t i = 0; i < sizeof parts / sizeof *parts; i++)
    version = (version + parts[i]) * UINT64_C(0x9E3779B97F4A7C15);
  return version;
}

uint32_t te_channel_module(const char *path) {
  te_session *session = te_runtime.session;
  const uint64_t version = version_of(path);
  for (uint32_t number = te_at_most(session->module_count, TE_SESSION_MODULES); number > 0; number--) {
    const te_session_module *known = &session->modules[number - 1];
    if (known->ready && (!version || known->version == version) &&
        strncmp(known->path, path, TE_SESSION_PATH - 1) == 0)
      return number;
  }
  const uint32_t index = take_index(&session->module_count, TE_SESSION_MODULES);
  if (index == TE_SESSION_MODULES) return 0;
  memcpy(session->modules[index].path, path, strnlen(path, TE_SESSION_PATH - 1));
  session->modules[index].version = version;
  session->modules[index].ready = true;
  te_channel_send_text(TE_MESSAGE_MODULE, te_site_of(index + 1, 0), "");
  return index + 1;
}

uint32_t te_channel_counter(te_site site, bool multiplies) {
  te_session *session = te_runtime.session;
  if (te_site_module(site) == 0) site = 0;
  for (uint32_t i = 0; i < te_at_most(session->counter_count, TE_SESSION_COUNTERS - 1); i++) {
    const te_counter_key *key = &session->counter_keys[i + 1];
    if (key->ready && key->site == site && key->multiplies == multiplies) return i + 1;
  }
  const uint32_t index = take_index(&session->counter_count, TE_SESSION_COUNTERS - 1) + 1;
  if (index == TE_SESSION_COUNTERS) return 0;
  te_counter_key *key = &session->counter_keys[index];
  key->site = site;
  key->multiplies = multiplies;
  key->ready = true;
  return index;
}

/* A process that exits or is killed leaves its slots taken. They are looked for only once none is free. */
static uint32_t find_slot(bool from_the_dead) {
  te_session *session = te_runtime.session;
  const int32_t self = (int32_t)TE_SYSTEM(gettid, 0);
  for (uint32_t i = 0; i < TE_SESSION_SLOTS; i++) {
    int32_t owner = session->slot_owners[i];
    if (owner != 0 && (!from_the_dead || is_alive(owner))) continue;
    if (!atomic_compare_exchange_strong(&session->slot_owners[i], &owner, self)) continue;
    for (uint32_t count = session->slot_count; count <= i;)
      atomic_compare_exchange_weak(&session->slot_count, &count, i + 1);
    return i;
  }
  return from_the_dead ? NO_SLOT : find_slot(true);
}

static void put_bytes(te_thread_tiles *tiles, const void *bytes, size_t size) {
  uint8_t *ring = te_session_ring(te_runtime.session, tiles->slot_index);
  const size_t at = tiles->ring_head % TE_RING_BYTES;
  const size_t first = size < TE_RING_BYTES - at ? size : TE_RING_BYTES - at;
  memcpy(ring + at, bytes, first);
  memcpy(ring, (const uint8_t *)bytes + first, size - first);
  tiles->ring_head += size;
}

static void put_record(void *context, const te_record *record) {
  te_thread_tiles *tiles = context;
  const bool has_data = record->kind == TE_RECORD_WRITE || record->kind == TE_RECORD_EXPECT;
  const te_ring_entry entry = {tiles->stream, has_data ? (uint32_t)te_data_size(&record->data) : 0, *record};
  while (tiles->ring_head + sizeof entry + entry.data_size - tiles->slot->ring_tail > TE_RING_BYTES) {
    if (!parent_listens()) return;
    te_futex_raise(&te_runtime.session->doorbell);
    nap();
  }
  put_bytes(tiles, &entry, sizeof entry);
  if (has_data) put_bytes(tiles, record->data.bytes, entry.data_size);
}

void te_channel_publish(te_thread_tiles *tiles) {
  enum { QUARTER = TE_RING_BYTES / 4 };
  const uint64_t before = atomic_load_explicit(&tiles->slot->ring_head, memory_order_relaxed);
  atomic_store_explicit(&tiles->slot->ring_head, tiles->ring_head, memory_order_release);
  if (before / QUARTER != tiles->ring_head / QUARTER) te_futex_raise(&te_runtime.session->doorbell);
}

void te_channel_claim(te_thread_tiles *tiles) {
  te_session *session = te_runtime.session;
  if (tiles->slot) return;
  tiles->slot_index = find_slot(false);
  if (tiles->slot_index == NO_SLOT) {
    te_channel_flag(TE_SESSION_UNCOUNTED);
    tiles->slot = te_map_pages(sizeof(te_thread_slot));
    return;
  }
  if (!atomic_exchange(&process_counted, true)) session->processes++;
  tiles->slot = &session->slots[tiles->slot_index];
  tiles->stream = atomic_fetch_add(&session->streams, 1) + 1;
  tiles->ring_head = tiles->slot->ring_head;
  if (te_runtime.options.record) tiles->sink = (te_record_sink){tiles, put_record};
}

void te_channel_release(te_thread_tiles *tiles) {
  if (!tiles->slot) return;
  if (tiles->sink.put) {
    put_record(tiles, &(te_record){.kind = TE_RECORD_THREAD_END});
    te_channel_publish(tiles);
  }
  if (tiles->slot_index == NO_SLOT)
    TE_SYSTEM(munmap, te_address(tiles->slot), sizeof(te_thread_slot));
  else
    te_runtime.session->slot_owners[tiles->slot_index] = 0;
  tiles->slot = NULL;
}

void te_channel_finding(te_thread_tiles *tiles, const te_finding *finding, bool announce) {
  te_channel_claim(tiles);
  te_findings_add(&tiles->slot->findings, finding);
  if (announce) te_channel_send(&(te_message){.kind = TE_MESSAGE_FINDING, .finding = *finding});
}

void te_channel_forked(void) {
  process_counted = false;
}
