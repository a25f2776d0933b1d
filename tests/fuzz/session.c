/* Fuzzes what `exec` reads from the session, on which a program may scribble. The input is a list of writes:
 * a byte that picks a region, two of offset, one of length, and then the bytes. */
#include "exec/parent/parent.h"
#include "exec/shared/system.h"
#include "fuzz/fuzz.h"
#include <stdlib.h>
#include <string.h>

enum { FEW = 4, WRITE_HEADER = 4, LONGEST_WRITE = 8 };

typedef struct region {
  void *start;
  size_t size;
} region;

#define REGION(object) ((region){(void *)&(object), sizeof(object)})

static const te_exec_request request = {
    .options = {.json = "/dev/null", .check = true, .operands = (char *[]){"fuzz", NULL}},
    .session = {.settings = {.target = TILEEMU_DMR, .backend = TILEEMU_BACKEND_REFERENCE},
                .record = true,
                .profile = true},
    .require_amx = true};

/* The paths of modules stay empty, since the parent would open them. */
static void scribble(te_session *session, const uint8_t *data, size_t size) {
  te_thread_slot *slot = &session->slots[0];
  te_slot_profile *timed = te_session_profile(session, &request.session, 0);
  const region regions[] = {REGION(session->mailboxes[0].message.fault),
                            {&session->mailboxes[1].message, offsetof(te_message, callers) + sizeof(te_site)},
                            REGION(session->mailboxes[2]),
                            REGION(session->options),
                            REGION(session->flags),
                            REGION(session->counter_count),
                            {session->counter_keys, FEW * sizeof(te_counter_key)},
                            {slot->counters, FEW * sizeof(te_counter)},
                            REGION(slot->stats),
                            REGION(slot->unchecked),
                            REGION(slot->findings.count),
                            REGION(slot->findings.items[0]),
                            {&timed->pipeline, offsetof(te_pipeline, queue) + FEW * sizeof(te_transfer)},
                            {timed->profile.rows, 2 * sizeof(te_site_costs)},
                            REGION(slot->ring_head),
                            REGION(slot->ring_tail),
                            {te_session_ring(session, 0), sizeof(te_ring_entry)}};
  for (size_t at = 0; at + WRITE_HEADER <= size;) {
    const region *into = &regions[data[at] % (sizeof regions / sizeof *regions)];
    size_t offset = (size_t)(data[at + 1] | data[at + 2] << 8) % into->size;
    size_t length = data[at + 3] % LONGEST_WRITE + 1;
    for (at += WRITE_HEADER; length-- && at < size && offset < into->size;)
      ((uint8_t *)into->start)[offset++] = data[at++];
  }
}

/* What a program that has met a fault and a finding, and recorded one instruction, leaves behind. */
static void start_plausibly(te_session *session) {
  const te_op op = {.opcode = TILEEMU_OP_TDPBSSD};
  const te_ring_entry entry = {.stream = 1, .record = {.kind = TE_RECORD_OP, .op = op}};
  session->mailboxes[0].message.fault = (te_fault_report){.op = op, .fault.kind = TILEEMU_FAULT_UD};
  session->mailboxes[1].message.kind = TE_MESSAGE_FINDING;
  for (uint32_t i = 0; i < FEW; i++) session->mailboxes[i].state = TE_MAILBOX_POSTED;
  memcpy(te_session_ring(session, 0), &entry, sizeof entry);
  session->slots[0].ring_head = sizeof entry;
  session->slots[0].findings.count = 1;
  te_session_profile(session, &request.session, 0)->profile.count = 2;
  session->slot_count = 1;
  session->flags = TE_SESSION_ARRIVED;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static te_parent parent;
  te_error error;
  te_session *session = te_map_memory(0, te_session_size(&request.session), TE_MAP_DATA);
  if (!session) abort();
  start_plausibly(session);
  scribble(session, data, size);
  parent = (te_parent){.request = &request, .session = session, .symbolizer = te_symbolizer_create(session)};
  te_results_init(&parent.results, NULL);
  parent.results.scene.locator = te_symbolizer_locator(parent.symbolizer);
  parent.recording =
      te_recording_create("/dev/null", &request.session.settings, parent.results.scene.locator, &error);
  if (!parent.recording || !te_output_open(&parent.json, request.options.json, &error)) abort();
  te_listen(&parent);
  te_recording_discard(parent.recording);
  te_report(&parent, 0);
  te_output_discard(&parent.json);
  te_results_free(&parent.results);
  te_symbolizer_free(parent.symbolizer);
  te_map_free(&parent.said);
  munmap(session, te_session_size(&request.session));
  return 0;
}
