/* A shared library whose functions take and return whole vectors. */
#include "callee.h"

__m512i callee_sum(__m512i a, __m512i b, __m512i c, __m512i d, __m512i e, __m512i f, __m512i g, __m512i h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

__m512i callee_apply(__m512i (*function)(__m512i), __m512i value) {
  return function(value) + value;
}

__m512i callee_zero(void) {
  return _mm512_setzero_si512();
}
