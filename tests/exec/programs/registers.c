/* A tile instruction changes no other register, no flag, and nothing below the stack pointer. */
#include "cases.h"

enum { ROUNDS = 3 }; /* an instruction's first run may differ from later ones */

#define EACH_LOW ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
#define EACH_GENERAL ".irp r,rax,rbx,rcx,rdx,rbp,rsi,r8,r9,r10,r11,r12,r13,r14,r15\n"
#define WORK "tdpbssd %tmm2,%tmm1,%tmm0\n tdpbf16ps %tmm2,%tmm1,%tmm3\n tileloadd (%rdi), %tmm4\n"

/* The area starts with a value for each general register and the flags, which are also put in the red zone.
 * The same follows as it was afterwards. */
typedef struct general_state {
  uint64_t registers[14], flags, red_zone[16];
} general_state;

void through_general(general_state area[2]);
void through_ymm(void *area), through_zmm(void *area);

__asm__(".text\n"
        "through_general:\n"
        ".irp r,rbx,rbp,r12,r13,r14,r15\n push %\\r\n .endr\n"
        "push 112(%rdi)\n popf\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "mov 120+8*\\n(%rdi), %rax\n mov %rax, -128+8*\\n(%rsp)\n .endr\n"
        ".set at, 0\n" EACH_GENERAL "mov at(%rdi), %\\r\n .set at, at+8\n .endr\n" WORK
        ".set at, 248\n" EACH_GENERAL "mov %\\r, at(%rdi)\n .set at, at+8\n .endr\n" EACH_LOW
        "mov -128+8*\\n(%rsp), %rax\n mov %rax, 368+8*\\n(%rdi)\n .endr\n"
        "pushf\n pop 360(%rdi)\n cld\n"
        ".irp r,r15,r14,r13,r12,rbp,rbx\n pop %\\r\n .endr\n ret\n"

        "through_ymm:\n" EACH_LOW "vmovups 32*\\n(%rdi), %ymm\\n\n .endr\n" WORK EACH_LOW
        "vmovups %ymm\\n, 4096+32*\\n(%rdi)\n .endr\n vzeroupper\n ret\n"

        "through_zmm:\n"
        ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "vmovups 64*\\r(%rdi), %zmm\\r\n .endr\n"
        ".irp r,0,1,2,3,4,5,6,7\n kmovq 2048+8*\\r(%rdi), %k\\r\n .endr\n" WORK
        ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "vmovups %zmm\\r, 4096+64*\\r(%rdi)\n .endr\n"
        ".irp r,0,1,2,3,4,5,6,7\n kmovq %k\\r, 4096+2048+8*\\r(%rdi)\n .endr\n vzeroupper\n ret\n");

static void fill(void *area, size_t size) {
  for (size_t i = 0; i < size; i++) ((uint8_t *)area)[i] = (uint8_t)rand();
}

static void general(void) {
  enum { CHANGEABLE = 0xCD5, ALWAYS_SET = 0x202 }; /* the arithmetic flags and DF */
  start_amx();
  for (int round = 0; round < 300; round++) {
    general_state area[2];
    fill(area, sizeof area);
    area[0].flags = (area[0].flags & CHANGEABLE) | ALWAYS_SET;
    through_general(area);
    CHECK(memcmp(&area[0], &area[1], sizeof area[0]) == 0);
  }
}

/* One byte at a time is not zero, since zero upper halves may be treated apart. */
static void check_vectors(void (*through)(void *), size_t size) {
  static uint8_t area[2][PAGE];
  start_amx();
  for (size_t round = 0; round < ROUNDS + size; round++) {
    memset(area[0], 0, size);
    if (round < ROUNDS)
      fill(area[0], size);
    else
      area[0][round - ROUNDS] = 0x80;
    through(area);
    CHECK(memcmp(area[0], area[1], size) == 0);
  }
}

static void ymm(void) {
  check_vectors(through_ymm, 16 * 32);
}

static void zmm(void) {
  check_vectors(through_zmm, 32 * 64 + 8 * 8);
}

/* The multiply rounds to nearest and raises nothing, whatever MXCSR says: 1 + 3 * 2^-25 is 1 + 2^-23. */
static void mxcsr(void) {
  enum { TOWARD_ZERO_UNMASKED = 0x6000, DEFAULT = 0x1F80 };
  const uint16_t a[32] = {0x3F80, 0x33C0}, b[32] = {0x3F80, 0x3F80};
  start_amx();
  for (int round = 0; round < ROUNDS; round++) {
    uint32_t control = TOWARD_ZERO_UNMASKED, c[ROWS] = {0};
    ZERO(0);
    LOAD(1, a, 0);
    LOAD(2, b, 0);
    __asm__ volatile("ldmxcsr %0\n tdpbf16ps %%tmm2,%%tmm1,%%tmm0\n stmxcsr %0\n ldmxcsr %1"
                     : "+m"(control)
                     : "m"((const uint32_t){DEFAULT}));
    STORE(0, c, 0);
    CHECK(control == TOWARD_ZERO_UNMASKED && c[0] == 0x3F800001);
  }
}

static void addressing(void) {
  static _Thread_local int32_t own[ROWS];
  static tile_config config;
  config = full_config();
  CHECK(request_amx() == 0);
  LOAD_CONFIG(config); /* relative to RIP */
  for (int i = 0; i < ROWS; i++) own[i] = 7;
  const intptr_t offset = (intptr_t)own - (intptr_t)__builtin_thread_pointer();
  __asm__ volatile("tileloadd %%fs:(%0,%1,8), %%tmm0" : : "r"(offset), "r"(0L) : "memory");
  CHECK(accumulator() == 7);
  uint8_t *low = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  CHECK(low != MAP_FAILED);
  memset(low + 128, 1, ROWS * ROW_BYTES);
  __asm__ volatile("tileloadd 128(%k0,%k1,4), %%tmm0"
                   :
                   : "r"((uintptr_t)low | (uintptr_t)1 << 40), "r"(16L)
                   : "memory");
  CHECK(accumulator() == 0x01010101);
}

MAIN(CASE(general), CASE(ymm), CASE(zmm), CASE(mxcsr), CASE(addressing))
