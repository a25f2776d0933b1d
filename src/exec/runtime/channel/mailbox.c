/* Sends messages to the parent. */
#include "exec/runtime/channel/channel.h"
#include <string.h>

enum { PATIENCE_MILLISECONDS = 200 };

static te_mailbox *take_mailbox(void) {
  for (; te_parent_listens(); te_nap()) {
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
    if (!te_parent_listens()) return false;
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
