/* Prints what CPUID and XCR0 say of the features after Sapphire Rapids. */
#include "../../programs/cases.h"
#include "../../programs/probes.h"

static answer if_there(uint32_t leaf) {
  return cpuid(0, 0).a >= leaf ? cpuid(leaf, 0) : (answer){0};
}

int main(void) {
  return printf("%x: 7.1 %08x %08x, avx10 %05x, apx %x %x\n", cpuid(1, 0).a, cpuid(7, 1).a, cpuid(7, 1).d,
                if_there(0x24).b, if_there(0x29).b, (unsigned)(xcr0() >> 19 & 1)) < 0;
}
