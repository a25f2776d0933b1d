/* The instructions of Sapphire Rapids, besides AMX and AVX-512, that an older host lacks. */
#include "cases.h"
#include <immintrin.h>
#include <sched.h>
#include <setjmp.h>
#include <x86intrin.h>

#define USES(features) __attribute__((target(features)))

static sigjmp_buf recovery;
static siginfo_t caught;

static void recover(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  caught = *info;
  siglongjmp(recovery, 1);
}

/* A #GP has no address. */
#define FAULTS_AT(address, statement)                                                                        \
  do {                                                                                                       \
    handle(SIGSEGV, recover, 0);                                                                             \
    if (!sigsetjmp(recovery, true)) {                                                                        \
      statement;                                                                                             \
      CHECK(!"it has faulted");                                                                              \
    }                                                                                                        \
    CHECK(caught.si_addr == (address));                                                                      \
  } while (0)

/* Often enough for each place to be patched. */
static void no_effect(void) {
  static uint64_t line;
  for (uint64_t i = 0; i < 20; i++) {
    uint64_t kept = i;
    bool carry, outside;
    __asm__ volatile(
        "stc\n serialize\n cldemote %3\n prefetchw %3\n clwb %3\n clflushopt %3\n ptwriteq %3\n ptwrite %0\n"
        "xsusldtrk\n xresldtrk\n xabort $1\n setc %1\n xtest\n setz %2"
        : "+a"(kept), "=q"(carry), "=q"(outside), "+m"(line));
    CHECK(kept == i && carry && outside && line == 0);
  }
  uint8_t *guard = map_pages(1, PROT_NONE);
  FAULTS_AT(guard + 5, __asm__ volatile("clwb 5(%0)" : : "r"(guard)));
  FAULTS_AT(guard, __asm__ volatile("ptwriteq (%0)" : : "r"(guard)));
}

USES("rtm") static void transactions(void) {
  static volatile int committed;
  const bool started = _xbegin() == _XBEGIN_STARTED;
  if (started) {
    committed = 1;
    _xend();
  }
  CHECK(committed == started && !_xtest());
  FAULTS_AT(NULL, _xend());
}

USES("movdiri,movdir64b") static void direct_stores(void) {
  static _Thread_local uint32_t own;
  uint8_t *pages = map_pages(2, PROT_READ | PROT_WRITE), source[65];
  uint64_t *words = (uint64_t *)pages;
  CHECK(mprotect(pages + PAGE, PAGE, PROT_READ) == 0);
  words[1] = UINT64_MAX;
  _directstoreu_u64(words, 0x1122334455667788);
  _directstoreu_u32(words + 1, 0x99AABBCC);
  __asm__ volatile("movdiri %1, %0" : "=m"(own) : "r"(7));
  CHECK(words[0] == 0x1122334455667788 && words[1] == 0xFFFFFFFF99AABBCC && own == 7);
  for (uint32_t i = 0; i < sizeof source; i++) source[i] = (uint8_t)(i + 1);
  _movdir64b(pages + 64, source + 1);
  CHECK(memcmp(pages + 64, source + 1, 64) == 0 && pages[63] == 0 && pages[128] == 0);
  FAULTS_AT(NULL, _movdir64b(pages + 32, source));
  FAULTS_AT(pages + PAGE, _movdir64b(pages + PAGE, source));
  FAULTS_AT(pages + PAGE + 8, _directstoreu_u64(pages + PAGE + 8, 1));
}

static void *set_soon(void *flag) {
  usleep(1000);
  *(volatile int *)flag = 1;
  return NULL;
}

/* An interrupt may end any wait early, so each is tried until it has had its way. */
USES("waitpkg") static void waits(void) {
  static volatile int flag;
  int tries = 0;
  CHECK(_tpause(0, 0) == 0 && _umwait(1, UINT64_MAX) == 0);
  for (uint64_t deadline = UINT64_MAX; __rdtsc() < deadline; CHECK(++tries < 100))
    _tpause(1, deadline = __rdtsc() + 50000);
  while (!_tpause(0, UINT64_MAX)) CHECK(++tries < 200);
  do _umonitor((void *)&flag);
  while (!_umwait(0, UINT64_MAX) && ++tries < 300);
  CHECK(tries < 300);
  const pthread_t setter = start_thread(set_soon, (void *)&flag);
  for (_umonitor((void *)&flag); !flag; _umonitor((void *)&flag)) _umwait(0, UINT64_MAX);
  join(setter);
  FAULTS_AT(NULL, _tpause(2, 0));
  FAULTS_AT((void *)72, _umonitor((void *)72));
}

/* Each keeps the other's flag. */
static void carries(void) {
  static const uint64_t values[] = {0, 1, UINT32_MAX, UINT64_C(1) << 63, UINT64_MAX};
  for (uint32_t i = 0; i < 25 * 4; i++) {
    const uint64_t a = values[i % 5], b = values[i / 5 % 5], c_in = i / 25 & 1, o_in = i / 50;
    uint64_t wide = a, narrow = a, flags = c_in | o_in << 11;
    __asm__ volatile("lea -128(%%rsp), %%rsp\n push %2\n popf\n adcx %3, %0\n adox %k4, %k1\n pushf\n pop "
                     "%2\n lea 128(%%rsp), %%rsp"
                     : "+&r"(wide), "+&r"(narrow), "+&r"(flags)
                     : "m"(values[i / 5 % 5]), "r"(b));
    const unsigned __int128 wide_sum = (unsigned __int128)a + b + c_in;
    const uint64_t narrow_sum = (a & UINT32_MAX) + (b & UINT32_MAX) + o_in;
    CHECK(wide == (uint64_t)wide_sum && narrow == (uint32_t)narrow_sum);
    CHECK((flags & 0x8D5) == ((uint64_t)(wide_sum >> 64) | narrow_sum >> 32 << 11));
  }
}

USES("rdpid,rdseed") static void processor_and_seed(void) {
  cpu_set_t one;
  const int processor = sched_getcpu();
  unsigned long long first, second;
  uint64_t partly = UINT64_MAX;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && (_rdpid_u32() & 0xFFF) == (uint32_t)processor);
  while (!_rdseed64_step(&first) || !_rdseed64_step(&second)) {
  }
  __asm__ volatile("rdseed %w0" : "+r"(partly) : : "cc");
  CHECK(first != second && partly >> 16 == UINT64_MAX >> 16);
}

/* "abc", padded, as sixteen big-endian words. The digests are those of FIPS 180's examples. */
static const uint32_t message[16] = {0x61626380, [15] = 24};

USES("sha") static void sha1(void) {
  const __m128i start = _mm_set_epi32(0x67452301, (int)0xEFCDAB89, (int)0x98BADCFE, 0x10325476);
  const __m128i start_e = _mm_set_epi32((int)0xC3D2E1F0, 0, 0, 0);
  __m128i w[20], state = start, before = start;
  for (int i = 0; i < 20; i++) {
    w[i] = i < 4 ? _mm_shuffle_epi32(_mm_loadu_si128((const __m128i *)message + i), 0x1B)
                 : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i - 4], w[i - 3]) ^ w[i - 2], w[i - 1]);
    const __m128i words = i ? _mm_sha1nexte_epu32(before, w[i]) : _mm_add_epi32(start_e, w[0]);
    before = state;
    state = i < 5    ? _mm_sha1rnds4_epu32(state, words, 0)
            : i < 10 ? _mm_sha1rnds4_epu32(state, words, 1)
            : i < 15 ? _mm_sha1rnds4_epu32(state, words, 2)
                     : _mm_sha1rnds4_epu32(state, words, 3);
  }
  const __m128i digest[] = {_mm_add_epi32(state, start), _mm_sha1nexte_epu32(before, start_e)};
  CHECK(memcmp((const char *)digest,
               (uint32_t[]){0x7850C26C, 0xBA3E2571, 0x4706816A, 0xA9993E36, 0, 0, 0, 0x9CD0D89D},
               sizeof digest) == 0);
}

static void misaligned_sha(void) {
  FAULTS_AT(NULL, __asm__ volatile("sha1msg1 4(%0), %%xmm0" : : "r"(map_pages(1, PROT_READ)) : "xmm0"));
}

/* The first 32 bits of the fraction of a square or cube root of the n-th prime. */
static uint32_t root_of_prime(int n, int degree) {
  uint32_t prime = 1;
  for (uint32_t divisor = 0; n >= 0; n -= divisor == prime)
    for (prime++, divisor = 2; prime % divisor;) divisor++;
  uint64_t root = 0;
  for (int bit = 36; bit >= 0; bit--) {
    const unsigned __int128 trial = root | UINT64_C(1) << bit;
    if (trial * trial * (degree == 3 ? trial : 1) <= (unsigned __int128)prime << 32 * degree)
      root = (uint64_t)trial;
  }
  return (uint32_t)root;
}

USES("sha,ssse3") static void sha256(void) {
  uint32_t k[64];
  int h[8];
  for (int i = 0; i < 64; i++) k[i] = root_of_prime(i, 3);
  for (int i = 0; i < 8; i++) h[i] = (int)root_of_prime(i, 2);
  const __m128i start[] = {_mm_set_epi32(h[0], h[1], h[4], h[5]), _mm_set_epi32(h[2], h[3], h[6], h[7])};
  __m128i w[16], abef = start[0], cdgh = start[1];
  for (int i = 0; i < 16; i++) {
    w[i] = i < 4 ? _mm_loadu_si128((const __m128i *)message + i)
                 : _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(w[i - 4], w[i - 3]),
                                                      _mm_alignr_epi8(w[i - 1], w[i - 2], 4)),
                                        w[i - 1]);
    const __m128i words = _mm_add_epi32(w[i], _mm_loadu_si128((const __m128i *)k + i));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_srli_si128(words, 8));
  }
  const __m128i digest[] = {_mm_add_epi32(abef, start[0]), _mm_add_epi32(cdgh, start[1])};
  CHECK(memcmp((const char *)digest,
               (uint32_t[]){0x96177A9C, 0xB00361A3, 0x8F01CFEA, 0xBA7816BF, 0xF20015AD, 0xB410FF61,
                            0x5DAE2223, 0x414140DE},
               sizeof digest) == 0);
}

MAIN(CASE(no_effect), CASE(transactions), CASE(direct_stores), CASE(waits), CASE(carries),
     CASE(processor_and_seed), CASE(sha1), CASE(sha256), CASE(misaligned_sha))
