/* The functions of callee.c. */
#ifndef TESTS_PROGRAMS_AVX512_CALLEE_H
#define TESTS_PROGRAMS_AVX512_CALLEE_H

#include <immintrin.h>

__m512i callee_sum(__m512i a, __m512i b, __m512i c, __m512i d, __m512i e, __m512i f, __m512i g, __m512i h);
__m512i callee_apply(__m512i (*function)(__m512i), __m512i value);

/* Compilers make it a VEX instruction on xmm0, which no host traps on. */
__m512i callee_zero(void);

#endif
