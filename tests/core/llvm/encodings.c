/* Prints seeded AMX instructions, one a line: Intel syntax, a tab, and the bytes that libtileemu encodes. It
 * fails unless those bytes decode to the same instruction. */
#include "num/random.h"
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tileemu/tileemu.h>

enum { RSP = 4, TEXT_SIZE = 128 };

static void print_register(FILE *out, uint32_t number, bool dword) {
  static const char *const names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
  if (number < 8)
    fprintf(out, "%c%s", dword ? 'e' : 'r', names[number]);
  else
    fprintf(out, "r%u%s", number, dword ? "d" : "");
}

static void print_address(FILE *out, const tileemu_instruction *in) {
  fputs(in->segment == TILEEMU_SEGMENT_FS ? "fs:[" : in->segment == TILEEMU_SEGMENT_GS ? "gs:[" : "[", out);
  if (in->base == TILEEMU_RIP) fputs(in->address32 ? "eip" : "rip", out);
  if (in->base < 32) print_register(out, in->base, in->address32);
  if (in->index < 32) {
    fprintf(out, "%s%u*", in->base < 32 ? " + " : "", in->scale);
    print_register(out, in->index, in->address32);
  }
  fprintf(out, in->base == TILEEMU_NO_REGISTER && in->index == TILEEMU_NO_REGISTER ? "%d]" : "%+d]",
          in->displacement);
}

static void describe(const tileemu_instruction *in, char text[TEXT_SIZE]) {
  FILE *out = fmemopen(text, TEXT_SIZE, "w");
  const tileemu_opcode opcode = in->opcode;
  fprintf(out, "%s ", tileemu_mnemonic(opcode));
  if (opcode >= TILEEMU_OP_TILEMOVROW && opcode <= TILEEMU_OP_TCVTROWPS2PHL) {
    fprintf(out, "zmm%u, tmm%u, ", in->zmm, in->tile);
    if (in->row_register < 32)
      print_register(out, in->row_register, true);
    else
      fprintf(out, "%u", in->row);
  } else if (opcode >= TILEEMU_OP_TDPBSSD) {
    fprintf(out, "tmm%u, tmm%u, tmm%u", in->tile, in->a, in->b);
  } else if (opcode == TILEEMU_OP_TILEZERO) {
    fprintf(out, "tmm%u", in->tile);
  } else if (opcode != TILEEMU_OP_TILERELEASE) {
    if (opcode > TILEEMU_OP_TILEZERO && opcode != TILEEMU_OP_TILESTORED) fprintf(out, "tmm%u, ", in->tile);
    print_address(out, in);
    if (opcode == TILEEMU_OP_TILESTORED) fprintf(out, ", tmm%u", in->tile);
  }
  fclose(out);
}

static uint8_t some_register(uint64_t *seed) {
  const uint32_t roll = te_random_below(seed, 8);
  return roll == 0 ? TILEEMU_NO_REGISTER : (uint8_t)te_random_below(seed, roll < 3 ? 32 : 16);
}

static tileemu_instruction make(tileemu_opcode opcode, uint64_t *seed) {
  static const int32_t displacements[] = {0, 0, 64, 127, 128, -128, -129, 0x12345678};
  tileemu_instruction in = {.size = sizeof in, .opcode = opcode};
  in.tile = (uint8_t)te_random_below(seed, 8);
  in.a = (uint8_t)((in.tile + 1 + te_random_below(seed, 3)) % 8);
  in.b = (uint8_t)((in.tile + 4 + te_random_below(seed, 4)) % 8);
  in.zmm = (uint8_t)te_random_below(seed, 32);
  in.row = (uint8_t)te_random(seed);
  in.row_register = te_random_below(seed, 2) ? TILEEMU_NO_REGISTER : some_register(seed);
  in.base = some_register(seed);
  in.index = some_register(seed);
  if (in.index == RSP) in.index = TILEEMU_NO_REGISTER;
  in.scale = (uint8_t)(1 << te_random_below(seed, 4));
  in.displacement = displacements[te_random_below(seed, 8)];
  in.segment =
      te_random_below(seed, 4) ? TILEEMU_SEGMENT_NONE : (tileemu_segment)(1 + te_random_below(seed, 2));
  in.address32 = in.base < 32 && te_random_below(seed, 8) == 0;
  if (opcode <= TILEEMU_OP_STTILECFG && te_random_below(seed, 8) == 0) {
    in.base = TILEEMU_RIP;
    in.index = TILEEMU_NO_REGISTER;
  }
  return in;
}

int main(void) {
  uint64_t seed = 1;
  for (uint32_t i = 0; i < 5000; i++) {
    const tileemu_instruction in = make((tileemu_opcode)(i % (TILEEMU_OP_TMMULTF32PS + 1)), &seed);
    tileemu_instruction decoded = {.size = sizeof decoded};
    char text[TEXT_SIZE], again[TEXT_SIZE] = "";
    uint8_t bytes[15];
    size_t length = 0;
    describe(&in, text);
    if (tileemu_encode(&in, bytes, &length) == TILEEMU_OK &&
        tileemu_decode(bytes, length, &decoded) == TILEEMU_OK)
      describe(&decoded, again);
    if (strcmp(text, again) != 0 || decoded.length != length) {
      fprintf(stderr, "%s comes back as '%s'\n", text, again);
      return 1;
    }
    printf("%s\t", text);
    for (size_t b = 0; b < length; b++) printf("%s0x%02x", b ? "," : "", bytes[b]);
    putchar('\n');
  }
  return 0;
}
