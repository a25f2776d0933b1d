/* Reads what the runtimes write into the session while the program runs: messages and records. */
#include "base/hash.h"
#include "exec/parent/parent.h"
#include "exec/parent/variables.h"
#include "exec/shared/system.h"
#include "text/print.h"
#include <string.h>

enum { FAULTS_SHOWN = 20, FAULT_COUNT_KEY = 0 };

static uint64_t key_of(uint64_t kind, uint64_t code, te_site site) {
  return te_hash(te_hash(te_hash(0, kind), code), site) | 1;
}

static uint64_t count_occurrence(te_parent *parent, uint64_t key) {
  const uint64_t count = te_map_get(&parent->said, key).number + 1;
  te_map_put(&parent->said, key, (te_map_value){count});
  return count;
}

/* A finding is said once for its source line, and a missing permission once for the whole tree. */
static uint64_t finding_key(const te_parent *parent, const te_finding *finding) {
  const te_finding_code code = te_code_of[finding->kind];
  if (code == TE_CODE_NO_PERMISSION) return key_of(TE_MESSAGE_FINDING, code, 0);
  const te_location place = te_scene_locate(&parent->results.scene, finding->site);
  return key_of(TE_MESSAGE_FINDING, code,
                place.line ? te_hash_bytes(0, place.file, strlen(place.file)) + place.line : finding->site);
}

static bool is_in_cxx_library(const te_parent *parent, te_site site) {
  return te_is_cxx_header(te_scene_locate(&parent->results.scene, site).file);
}

/* A std::vector is allocated where it is declared, also when nothing has been inlined. */
static te_site related_site(const te_parent *parent, const te_message *message) {
  if (message->callers[0] && is_in_cxx_library(parent, message->finding.related))
    for (uint32_t i = 0; i < TE_SESSION_CALLERS && message->callers[i]; i++)
      if (!is_in_cxx_library(parent, message->callers[i])) return message->callers[i];
  return message->finding.related;
}

bool te_was_announced(const te_parent *parent, const te_finding *finding) {
  return te_map_get(&parent->said, finding_key(parent, finding)).number != 0;
}

static bool is_sound_op(const te_op *op) {
  return te_opcode_valid(op->opcode) && !te_opcode_is_xe(op->opcode);
}

static bool is_sound_fault(const te_fault_report *report) {
  const te_fault *fault = &report->fault;
  return is_sound_op(&report->op) && te_fault_title(fault->kind) && (uint32_t)fault->rule < TE_RULE_COUNT &&
         fault->rule != TE_RULE_XE &&
         (fault->rule != TE_RULE_FEATURE ||
          (fault->values[0] < TE_FEATURE_COUNT && fault->values[1] < TE_TARGET_COUNT));
}

static void end_explanation(te_parent *parent, const te_message *message) {
  parent->explained_sigill = true;
  if (message->process != parent->child.relay.child)
    fprintf(stderr, "  in process %d%s\n", message->process,
            parent->request->gdb ? "" : ", a descendant of the program");
}

/* One that was sent is said once for each process, and any other once for each place. */
static void show_sigill(te_parent *parent, te_message *message) {
  const te_sigill_report *report = &message->sigill;
  if (!te_is_sound_sigill(report)) return;
  const uint64_t where = report->cause == TE_SIGILL_SENT ? (uint32_t)message->process : message->site;
  if (count_occurrence(parent,
                       key_of(TE_MESSAGE_SIGILL, (uint64_t)report->cause << 32 | report->flag, where)) > 1)
    return;
  te_print_sigill(parent, message);
  end_explanation(parent, message);
}

static void show_fault(te_parent *parent, const te_message *message) {
  const te_fault_report *report = &message->fault;
  if (!is_sound_fault(report) ||
      count_occurrence(parent, key_of(TE_MESSAGE_FAULT, report->fault.rule, report->op.site)) > 1)
    return;
  /* Only page faults are limited: a program may survive thousands, and any other fault usually ends it.
   */
  if (report->fault.kind == TILEEMU_FAULT_PF && count_occurrence(parent, FAULT_COUNT_KEY) > FAULTS_SHOWN)
    return;
  te_print_fault(stderr, &parent->results.scene, report);
  te_print_fault_hints(parent, report);
  end_explanation(parent, message);
}

static void show_finding(te_parent *parent, const te_message *message) {
  te_finding finding = message->finding;
  if ((uint32_t)finding.kind >= TE_FINDING_KIND_COUNT) return;
  const bool suppressed = te_results_suppress(&parent->results, &finding);
  if (!suppressed) finding.related = related_site(parent, message);
  if (message->slot < TE_SESSION_SLOTS)
    parent->session->slots[message->slot].verdict = (te_verdict){suppressed, finding.related};
  if (!suppressed && count_occurrence(parent, finding_key(parent, &finding)) == 1)
    te_print_finding(stderr, &parent->results.scene, "warning", &finding);
}

static void show_fatal(te_parent *parent, const te_message *message) {
  if (message->process == parent->child.relay.child)
    parent->stopped_program = true;
  else
    parent->stopped_descendants++;
  if (message->site)
    te_print_site(stderr, &parent->results.scene, message->site);
  else
    fputs("tileemu", stderr);
  fputs(": ", stderr);
  te_print_safe(stderr, message->text);
  putc('\n', stderr);
}

static void answer(te_parent *parent, const te_message *message) {
  te_debug_info *info = te_symbolizer_info(parent->symbolizer, message->site);
  const uint64_t address = te_site_address(message->site);
  te_variables_answer found = {0};
  if (message->kind == TE_MESSAGE_FRAME)
    te_describe_frame(info, address, &found);
  else if (message->kind == TE_MESSAGE_STATIC)
    found.variable = te_static_variable_at(info, address);
  else
    found.variable = te_thread_variable_at(info, message->question.offset);
  if (message->question.slot < TE_SESSION_SLOTS)
    parent->session->slots[message->question.slot].answer = found;
}

static void handle(te_parent *parent, te_message *message) {
  if (message->kind == TE_MESSAGE_FAULT) {
    show_fault(parent, message);
  } else if (message->kind == TE_MESSAGE_SIGILL) {
    show_sigill(parent, message);
  } else if (message->kind == TE_MESSAGE_FINDING) {
    show_finding(parent, message);
  } else if (message->kind >= TE_MESSAGE_STATIC && message->kind <= TE_MESSAGE_FRAME) {
    answer(parent, message);
  } else if (message->kind == TE_MESSAGE_MODULE) {
    te_symbolizer_open(parent->symbolizer, te_site_module(message->site));
  } else if (message->kind == TE_MESSAGE_KERNEL || message->kind == TE_MESSAGE_JITDUMP) {
    te_generated_note(te_symbolizer_generated(parent->symbolizer), message);
  } else {
    message->text[sizeof message->text - 1] = '\0';
    if (message->kind == TE_MESSAGE_FATAL) show_fatal(parent, message);
    if (message->kind == TE_MESSAGE_UNEMULATED)
      te_note_unemulated(parent, message->text, message->unemulated);
  }
}

static bool read_mailboxes(te_parent *parent) {
  bool any = false;
  for (uint32_t i = 0; i < TE_SESSION_MAILBOXES; i++) {
    te_mailbox *mailbox = &parent->session->mailboxes[i];
    if (mailbox->state != TE_MAILBOX_POSTED) continue;
    te_message message = mailbox->message;
    handle(parent, &message);
    te_futex_raise(&mailbox->answers);
    mailbox->state = TE_MAILBOX_FREE;
    any = true;
  }
  return any;
}

static void take_bytes(const uint8_t *ring, uint64_t position, void *into, size_t size) {
  const size_t at = position % TE_RING_BYTES, first = size < TE_RING_BYTES - at ? size : TE_RING_BYTES - at;
  memcpy(into, ring + at, first);
  memcpy((uint8_t *)into + first, ring, size - first);
}

static bool is_sound_entry(const te_ring_entry *entry, size_t most_data) {
  const te_record *record = &entry->record;
  if (entry->stream == 0 || entry->data_size > most_data) return false;
  if (record->kind == TE_RECORD_WRITE || record->kind == TE_RECORD_EXPECT)
    return te_data_size(&record->data) == entry->data_size && entry->data_size > 0;
  if (record->kind == TE_RECORD_OP) return is_sound_op(&record->op);
  if (record->kind == TE_RECORD_PREFETCH) return (uint32_t)record->prefetch.hint < TE_HINT_COUNT;
  return record->kind == TE_RECORD_FAULT || record->kind == TE_RECORD_THREAD_END;
}

static bool drain(te_parent *parent, uint32_t index) {
  te_thread_slot *slot = &parent->session->slots[index];
  const uint8_t *ring = te_session_ring(parent->session, index);
  const uint64_t head = slot->ring_head, start = slot->ring_tail;
  uint8_t data[2 * sizeof(te_tile)];
  for (uint64_t tail = start; tail != head && !parent->damaged_ring;) {
    te_ring_entry entry;
    take_bytes(ring, tail, &entry, sizeof entry);
    parent->damaged_ring = head - tail > TE_RING_BYTES || !is_sound_entry(&entry, sizeof data);
    if (parent->damaged_ring) break;
    take_bytes(ring, tail + sizeof entry, data, entry.data_size);
    if (entry.data_size) entry.record.data.bytes = data;
    te_recording_put(parent->recording, entry.stream, &entry.record);
    tail += sizeof entry + entry.data_size;
  }
  slot->ring_tail = head;
  return head != start;
}

bool te_listen(te_parent *parent) {
  bool any = read_mailboxes(parent);
  for (uint32_t i = 0; parent->recording && i < te_at_most(parent->session->slot_count, TE_SESSION_SLOTS);
       i++)
    any |= drain(parent, i);
  return any;
}
