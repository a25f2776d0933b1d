/* The words for faults, findings and failed expectations. Each ends with a newline. */
#ifndef TE_REPORT_MESSAGE_H
#define TE_REPORT_MESSAGE_H

#include "observe/check/findings.h"
#include "trace/replay.h"
#include <stdio.h>

/* What a message may refer to. */
typedef struct te_scene {
  te_locator locator;    /* `find` may be NULL */
  const te_guest *guest; /* for the names of buffers; may be NULL */
} te_scene;

te_location te_scene_locate(const te_scene *scene, te_site site);

/* "FILE:LINE", or what is known of it, with no newline. */
void te_print_site(FILE *out, const te_scene *scene, te_site site);

/* All that explains a fault. It holds no pointer, so it can cross from one process to another. */
typedef struct te_fault_report {
  te_op op;
  te_fault fault;
  te_settings settings;
  te_tile_config config;
  te_site config_site;
  uint8_t config_bytes[TE_CONFIG_BYTES]; /* what a faulting LDTILECFG read */
  uint32_t thread;                       /* 0 leaves it out */
} te_fault_report;

static inline te_fault_report te_fault_report_of(const te_machine *machine, const te_event *event) {
  te_fault_report report = {.op = *event->op,
                            .fault = event->fault,
                            .settings = machine->settings,
                            .config = machine->state.amx.config,
                            .config_site = machine->state.amx.config_site};
  if (event->fault.kind == TILEEMU_FAULT_GP)
    for (uint32_t i = 0; i < TE_CONFIG_BYTES; i++) report.config_bytes[i] = event->config[i];
  return report;
}

/* "FILE:LINE: #UD: the op", then the rule with its values, and the configuration. */
void te_print_fault(FILE *out, const te_scene *scene, const te_fault_report *report);

/* Only the rule with its values: one sentence with no place and no newline. */
void te_print_fault_cause(FILE *out, const te_scene *scene, const te_fault_report *report);

/* "#UD". */
const char *te_fault_title(tileemu_status kind);

/* Explains any outcome of te_replay_apply but OK and ERROR. */
void te_print_outcome(FILE *out, te_replay *replay, te_outcome outcome);

/* What happened and what to do about it, on one line with no place and no newline. */
void te_print_finding_message(FILE *out, const te_scene *scene, const te_finding *finding);

/* "FILE:LINE: warning: message [code]", with the count. */
void te_print_finding(FILE *out, const te_scene *scene, const te_finding *finding);

#endif
