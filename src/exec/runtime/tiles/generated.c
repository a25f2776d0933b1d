/* Tells the kernels in generated code apart. Instructions belong together if they run on to the same return,
 * and for as long as the bytes up to there stay the same: generators write new code over old. */
#include "exec/runtime/tiles/generated.h"
#include "base/hash.h"
#include "exec/code/instruction.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/translate/patch.h"

enum { LONGEST_KERNEL = 1 << 20 };

struct te_generated_kernel {
  uint64_t start, end, digest; /* from the lowest instruction that has been asked about; empty once stale */
  te_site first;
};

/* Those of this process. */
static te_generated_kernel kernels[TE_SESSION_KERNELS];
static uint32_t kernel_count;
static te_generated_kernel *of_block;
static bool has_looked; /* for the kernel of the block */
static uint8_t code[TE_PAGE_BYTES];

static uint64_t digest_of(uint64_t start, uint64_t end) {
  uint64_t digest = 0;
  for (; start < end; start += sizeof code)
    digest = te_hash_bytes(digest, code,
                           te_read_code(start, code, end - start < sizeof code ? end - start : sizeof code));
  return digest;
}

/* The end of the first return, or the like, that no branch before it leads past. */
static uint64_t end_of_kernel(uint64_t start) {
  static te_code_instruction instruction;
  uint64_t pc = start, furthest = start, held = start, size = 0;
  while (pc - start < LONGEST_KERNEL) {
    if (pc + TE_X86_MAX_LENGTH > held + size) size = te_read_code(held = pc, code, sizeof code);
    if (!te_decode_instruction(code + (pc - held), size - (pc - held), pc, &instruction)) break;
    const te_flow flow = instruction.flow;
    const bool jumps = flow == TE_FLOW_BRANCH || flow == TE_FLOW_LOOP || flow == TE_FLOW_JUMP;
    if (jumps && instruction.target > furthest && instruction.target - start < LONGEST_KERNEL)
      furthest = instruction.target;
    pc += instruction.length;
    if (pc > furthest && (flow == TE_FLOW_RETURN || flow == TE_FLOW_JUMP || flow == TE_FLOW_INDIRECT_JUMP ||
                          flow == TE_FLOW_TRAP))
      break;
  }
  return pc;
}

bool te_generated_is_current(te_generated_kernel *kernel) {
  if (digest_of(kernel->start, kernel->end) != kernel->digest) kernel->end = kernel->start;
  return kernel->end != kernel->start;
}

static te_generated_kernel *known_kernel(uint64_t address) {
  for (te_generated_kernel *known = kernels; known < kernels + kernel_count; known++)
    if (address >= known->start && address < known->end && te_generated_is_current(known)) return known;
  return NULL;
}

static te_generated_kernel *find_or_add(uint64_t pc) {
  _Atomic uint32_t *numbers = &te_runtime.session->kernel_count;
  te_generated_kernel *found = known_kernel(pc);
  if (found || kernel_count == TE_SESSION_KERNELS || *numbers >= TE_SESSION_KERNELS) return found;
  const uint64_t end = end_of_kernel(pc);
  found = known_kernel(end - 1);
  if (!found) {
    const uint32_t index = te_take_index(numbers, TE_SESSION_KERNELS);
    if (index == TE_SESSION_KERNELS) return NULL;
    found = &kernels[kernel_count++];
    *found = (te_generated_kernel){.end = end, .first = te_site_of(TE_SITE_GENERATED + index + 1, pc)};
    te_channel_send_text(TE_MESSAGE_KERNEL, found->first, "");
  }
  found->start = pc;
  found->digest = digest_of(pc, found->end);
  return found;
}

te_site te_generated_site(uint64_t pc) {
  if (!has_looked) of_block = find_or_add(pc);
  has_looked = true;
  return of_block ? of_block->first : 0;
}

te_generated_kernel *te_generated_end_block(void) {
  te_generated_kernel *found = has_looked ? of_block : NULL;
  has_looked = false;
  return found;
}
