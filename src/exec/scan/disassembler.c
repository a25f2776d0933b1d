/* tileemu-disassembler: the text of the instructions that a debugger may be too old to know, in Intel's
 * syntax. It reads lines of an address and bytes, both in hexadecimal, and answers each with the length and
 * the text; or with "older" for an instruction that Zydis knows too, and "invalid" for none. */
#include "exec/code/instruction.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const conditions[] = {"o",  "no", "b",  "ae", "e",  "ne", "be", "a", "s",
                                         "ns", "p",  "np", "l",  "ge", "le", "g",  "t", "f"};

static void print_general(uint32_t number, uint32_t bits) {
  if (number >= TE_R8) {
    printf("r%" PRIu32 "%s", number, bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "d" : "");
    return;
  }
  const uint32_t byte = number < TE_RSP ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_SPL - TE_RSP;
  const uint32_t first = bits == 8    ? byte
                         : bits == 16 ? ZYDIS_REGISTER_AX
                         : bits == 32 ? ZYDIS_REGISTER_EAX
                                      : ZYDIS_REGISTER_RAX;
  fputs(ZydisRegisterGetString((ZydisRegister)(first + number)), stdout);
}

/* `vector_index` is a gather's. */
static void print_address(const te_operand_address *address, ZydisRegister vector_index) {
  const uint32_t bits = address->address32 ? 32 : 64;
  const bool based = address->base != TE_X86_NO_REGISTER, indexed = address->index != TE_X86_NO_REGISTER;
  const bool below = (based || indexed) && address->displacement < 0;
  putchar('[');
  if (based) print_general(address->base, bits);
  if (indexed) printf("%s%d*", based ? " + " : "", 1 << address->shift);
  if (vector_index)
    fputs(ZydisRegisterGetString(vector_index), stdout);
  else if (indexed)
    print_general(address->index, bits);
  if (address->displacement || !(based || indexed))
    printf("%s0x%" PRIx64,
           below              ? " - "
           : based || indexed ? " + "
                              : "",
           below ? -(uint64_t)address->displacement : (uint64_t)address->displacement);
  putchar(']');
}

static void print_tile_address(const te_code_instruction *instruction) {
  const te_x86_instruction *tile = &instruction->tile;
  const bool relative = tile->base == TE_X86_RIP;
  fputs(tile->segment == TE_X86_FS ? "fs:" : tile->segment == TE_X86_GS ? "gs:" : "", stdout);
  print_address(
      &(te_operand_address){.displacement = tile->displacement +
                                            (relative ? (int64_t)(instruction->pc + tile->length) : 0),
                            .base = relative ? TE_X86_NO_REGISTER : tile->base,
                            .index = tile->index,
                            .shift = tile->scale,
                            .address32 = tile->address32},
      ZYDIS_REGISTER_NONE);
}

static void print_tile(const te_code_instruction *instruction) {
  const te_x86_instruction *tile = &instruction->tile;
  const char *separator = " ";
  fputs(te_instruction_name(instruction), stdout);
  TE_EACH_OPERAND(operand, te_ops[tile->opcode].form) {
    if (operand->kind == TE_AMX_OPERAND_NONE) break;
    fputs(separator, stdout);
    separator = ", ";
    if (operand->slot == TE_SLOT_NONE)
      print_tile_address(instruction);
    else if (operand->kind != TE_AMX_OPERAND_ROW)
      printf("%cmm%d", operand->kind == TE_AMX_OPERAND_ZMM ? 'z' : 't', tile->numbers[operand->field]);
    else if (tile->row_register == TE_X86_NO_REGISTER)
      printf("0x%x", tile->row);
    else
      print_general(tile->row_register, 32);
  }
}

static void print_mnemonic(const te_code_instruction *instruction) {
  const te_x86_rewrite *rewrite = &instruction->rewrite;
  const uint32_t mnemonic = instruction->decoded.mnemonic, flags = rewrite->default_flags;
  if (instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) fputs("lock ", stdout);
  if (rewrite->keeps_flags) fputs("{nf} ", stdout);
  fputs(mnemonic == TE_MNEMONIC_CMPCCXADD ? "cmp" : te_instruction_name(instruction), stdout);
  if (mnemonic == TE_MNEMONIC_CMPCCXADD) printf("%sxadd", conditions[instruction->decoded.opcode & 15]);
  if (mnemonic == TE_MNEMONIC_SETZU) fputs(conditions[instruction->decoded.opcode & 15], stdout);
  if (mnemonic == TE_MNEMONIC_CFCMOV || rewrite->kind == TE_REWRITE_COMPARE)
    fputs(conditions[rewrite->condition], stdout);
  if (rewrite->kind != TE_REWRITE_COMPARE) return;
  fputs(" {dfv=", stdout);
  for (uint32_t bit = TE_DEFAULT_OF, i = 0; bit; bit /= 2, i++)
    if (flags & bit) printf("%cf%s", "oszc"[i], flags % bit ? "," : "");
  putchar('}');
}

/* The size of the whole operand that a broadcast stands for is in the name of Zydis's mode. */
static uint32_t broadcast_count(const ZydisDecodedInstruction *decoded) {
  static const uint8_t counts[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {[ZYDIS_BROADCAST_MODE_1_TO_2] = 2,
                                                                     [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
                                                                     [ZYDIS_BROADCAST_MODE_1_TO_8] = 8,
                                                                     [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
                                                                     [ZYDIS_BROADCAST_MODE_1_TO_32] = 32};
  return decoded->avx.broadcast.is_static ? 0 : counts[decoded->avx.broadcast.mode];
}

static void print_memory(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  static const char *const sizes[] = {
      [1] = "byte",   [2] = "word",     [4] = "dword",    [6] = "fword",   [8] = "qword",
      [10] = "tbyte", [16] = "xmmword", [32] = "ymmword", [64] = "zmmword"};
  const uint32_t bytes = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? 0 : operand->size / 8U,
                 count = broadcast_count(&instruction->decoded);
  const te_operand_address address = te_address_of(instruction, operand);
  if (bytes <= 64 && sizes[bytes]) printf("%s ptr ", sizes[bytes]);
  fputs(address.thread_local ? "fs:" : operand->mem.segment == ZYDIS_REGISTER_GS ? "gs:" : "", stdout);
  print_address(&address,
                operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? operand->mem.index : ZYDIS_REGISTER_NONE);
  if (count) printf("{1to%" PRIu32 "}", count);
}

static void print_operand(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    print_memory(instruction, operand);
  } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const bool below = operand->imm.is_signed && operand->imm.value.s < 0;
    printf("%s0x%" PRIx64, below ? "-" : "", below ? -operand->imm.value.u : operand->imm.value.u);
  } else if (te_is_extended(te_general_of(instruction, operand))) {
    print_general(te_general_of(instruction, operand),
                  ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
  } else {
    fputs(ZydisRegisterGetString(operand->reg.value), stdout);
  }
}

static void print_operands(const te_code_instruction *instruction) {
  static const char *const roundings[] = {"", "rn-", "rd-", "ru-", "rz-"};
  const te_x86_rewrite *rewrite = &instruction->rewrite;
  const te_fields *fields = &rewrite->fields;
  const ZydisDecodedOperand *operand = instruction->operands,
                            *end = operand + instruction->decoded.operand_count_visible;
  const char *separator = " ";
  if (te_names_other(rewrite)) {
    putchar(' ');
    print_general(rewrite->other, operand->size);
    separator = ", ";
  }
  for (operand += rewrite->kind == TE_REWRITE_JUMP; operand < end; operand++) {
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
      if (fields->controls & TE_EVEX_MASK)
        printf(" {k%d}%s", fields->controls & TE_EVEX_MASK, fields->controls & TE_EVEX_ZEROING ? " {z}" : "");
      continue;
    }
    fputs(separator, stdout);
    separator = ", ";
    print_operand(instruction, operand);
  }
  if ((fields->controls & TE_EVEX_EMBEDDED) && !te_rm_is_memory(fields))
    printf(" {%ssae}", roundings[instruction->decoded.avx.rounding.mode]);
}

static void answer(uint64_t pc, const uint8_t *bytes, size_t size) {
  te_code_instruction instruction;
  if (!te_decode_instruction(bytes, size, pc, &instruction) ||
      (instruction.is_tile && instruction.tile.error)) {
    fputs("invalid", stdout);
  } else if (instruction.is_tile) {
    printf("%d ", instruction.length);
    print_tile(&instruction);
  } else if (te_is_rewritten(&instruction) || te_newer_flag(&instruction.decoded) != TE_CPU_NONE) {
    printf("%d ", instruction.length);
    print_mnemonic(&instruction);
    print_operands(&instruction);
  } else {
    fputs("older", stdout);
  }
}

int main(void) {
  char line[128];
  setvbuf(stdout, NULL, _IOLBF, 0);
  while (fgets(line, sizeof line, stdin)) {
    char *at;
    const uint64_t pc = strtoull(line, &at, 16);
    uint8_t bytes[TE_X86_MAX_LENGTH];
    size_t size = 0;
    for (at += strspn(at, " "); size < sizeof bytes && strspn(at, "0123456789abcdef") >= 2; at += 2)
      bytes[size++] = (uint8_t)strtoul((const char[]){at[0], at[1], '\0'}, NULL, 16);
    answer(pc, bytes, size);
    putchar('\n');
  }
  return ferror(stdout);
}
