/* The seven instructions of the SHA extensions. */
#ifndef TE_EXEC_RUNTIME_CPU_SHA_H
#define TE_EXEC_RUNTIME_CPU_SHA_H

#include <Zydis/Zydis.h>
#include <stdint.h>

typedef struct te_sha_operands {
  uint32_t first[4], second[4], xmm0[4];
  uint8_t immediate;
} te_sha_operands;

/* The result replaces `first`. */
void te_sha_step(ZydisMnemonic mnemonic, te_sha_operands *operands);

#endif
