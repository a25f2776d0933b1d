// The special values of the OpenCL C specification, under "Additional Requirements Beyond C99 TC2" and in its tables of
// functions. -DT names the type and -DBITS the unsigned one of its size. Each is tried as a scalar and in a vector.
#define JOIN(a, b) a##b
#define VECTOR(type, size) JOIN(type, size)
#define AS(type) JOIN(as_, type)
typedef VECTOR(T, 2) T2;
typedef VECTOR(T, 3) T3;

void expect(int line, T found, T wanted) {
  if (isnan(wanted) ? !isnan(found) : AS(BITS)(found) != AS(BITS)(wanted)) printf("line %d: %a is not %a\n", line, found, wanted);
}

// No compiler can know what comes through `hidden`.
#define HIDE(value) (*hidden = (value), *hidden)
#define IS(call, x_value, y_value, wanted) { \
    const T sx = HIDE(x_value), sy = HIDE(y_value); \
    { T x = sx, y = sy, t; int n = sy, i; expect(__LINE__, call, wanted); } \
    { T3 x = (T3)(1, 1, sx), y = (T3)(1, 1, sy), t; int3 n = (int)sy, i; expect(__LINE__, (call).z, wanted); } }
#define OF(name, x_value, wanted) IS(name(x), x_value, 0, wanted)
#define ODD(name, x_value, wanted) OF(name, x_value, wanted) OF(name, -(x_value), -(wanted))
#define PAIR(call, x_value, y_value, first, second) { \
    const T x = HIDE(x_value), y = HIDE(y_value); \
    expect(__LINE__, (call).x, first); expect(__LINE__, (call).y, second); }
#define INF ((T)INFINITY)
#define ZERO ((T)0)

kernel void corners() {
  volatile T place, *hidden = &place;
  const T least = AS(T)((BITS)1), signalling = AS(T)((BITS)(AS(BITS)(INF) + 1)), below_one = AS(T)((BITS)(AS(BITS)((T)1) - 1));
  OF(acospi, 1, ZERO) OF(acospi, -1, 1) OF(acospi, 2, NAN) ODD(asinpi, ZERO, ZERO) OF(asinpi, -2, NAN)
  ODD(atanpi, ZERO, ZERO) ODD(atanpi, INF, 0.5f)
  IS(atan2pi(x, y), -ZERO, -ZERO, -1) IS(atan2pi(x, y), -ZERO, ZERO, -ZERO) IS(atan2pi(x, y), ZERO, -3, 1) IS(atan2pi(x, y), -3, ZERO, -0.5f)
  IS(atan2pi(x, y), 3, -INF, 1) IS(atan2pi(x, y), -3, INF, -ZERO) IS(atan2pi(x, y), INF, 3, 0.5f)
  IS(atan2pi(x, y), -INF, -INF, -0.75f) IS(atan2pi(x, y), INF, INF, 0.25f)
  OF(ceil, -0.5f, -ZERO) OF(rint, -0.5f, -ZERO) OF(round, -0.25f, -ZERO) OF(trunc, -0.75f, -ZERO)
  OF(cospi, -ZERO, 1) OF(cospi, 1.5f, ZERO) OF(cospi, -2.5f, ZERO) OF(cospi, INF, NAN)
  ODD(sinpi, ZERO, ZERO) ODD(sinpi, (T)1, ZERO) ODD(sinpi, (T)2, ZERO) OF(sinpi, -INF, NAN)
  ODD(tanpi, ZERO, ZERO) ODD(tanpi, (T)2, ZERO) ODD(tanpi, (T)3, -ZERO) ODD(tanpi, 2.5f, INF) ODD(tanpi, 1.5f, -INF) OF(tanpi, INF, NAN)
  OF(exp10, -ZERO, 1) OF(exp10, -INF, ZERO) OF(exp10, INF, INF)
  IS(fdim(x, y), 1, NAN, NAN) IS(fdim(x, y), NAN, 1, NAN) IS(fmod(x, y), -ZERO, NAN, NAN)
  IS(frexp(x, &i), -INF, 0, -INF) IS(frexp(x, &i), NAN, 0, NAN) IS((frexp(x, &i), ldexp(y, i)), INF, 1, 1)
  IS(fract(x, &t), -ZERO, 0, -ZERO) IS((fract(x, &t), t), -ZERO, 0, -ZERO) IS(fract(x, &t), -INF, 0, -ZERO) IS((fract(x, &t), t), -INF, 0, -INF)
  IS(fract(x, &t), -least, 0, below_one) IS(fract(x, &t), NAN, 0, NAN) IS((fract(x, &t), t), NAN, 0, NAN)
  IS((lgamma_r(x, &i), ldexp(y, i)), ZERO, 1, 1) IS((lgamma_r(x, &i), ldexp(y, i)), -3, 1, 1) IS((lgamma_r(x, &i), ldexp(y, i)), -0.5f, 1, 0.5f)
  IS(nextafter(x, y), -ZERO, 1, least) IS(nextafter(x, y), ZERO, -1, -least) IS(nextafter(x, y), -least, 1, -ZERO) IS(nextafter(x, y), ZERO, -ZERO, -ZERO)
  IS(nextafter(x, y), NAN, 1, NAN) IS(nextafter(x, y), 1, 0, below_one)
  IS(pow(x, y), -ZERO, -INF, INF) IS(pow(x, y), signalling, 0, 1) IS(pow(x, y), 1, signalling, 1) IS(hypot(x, y), signalling, -INF, INF)
  IS(pown(x, n), NAN, 0, 1) IS(pown(x, n), -ZERO, -3, -INF) IS(pown(x, n), -ZERO, -2, INF) IS(pown(x, n), -ZERO, 2, ZERO) IS(pown(x, n), -ZERO, 3, -ZERO)
  IS(powr(x, y), 3, -ZERO, 1) IS(powr(x, y), -ZERO, -1, INF) IS(powr(x, y), -ZERO, -INF, INF) IS(powr(x, y), -ZERO, 3, ZERO) IS(powr(x, y), 1, 9, 1)
  IS(powr(x, y), -2, 2, NAN) IS(powr(x, y), ZERO, ZERO, NAN) IS(powr(x, y), INF, ZERO, NAN) IS(powr(x, y), 1, -INF, NAN) IS(powr(x, y), 1, NAN, NAN)
  IS(powr(x, y), NAN, 0, NAN)
  IS(remquo(x, y, &i), INF, 1, NAN) IS(remquo(x, y, &i), 1, ZERO, NAN) IS((remquo(x, y, &i), ldexp(x, i)), 5, ZERO, 5)
  IS(rootn(x, n), -ZERO, -3, -INF) IS(rootn(x, n), -ZERO, -2, INF) IS(rootn(x, n), -ZERO, 2, ZERO) IS(rootn(x, n), -ZERO, 3, -ZERO)
  IS(rootn(x, n), -8, 2, NAN) IS(rootn(x, n), 8, 0, NAN) IS(rootn(x, n), -8, 3, -2)
  IS(fmax(x, y), signalling, 1, 1) IS(fmin(x, y), 1, signalling, 1) IS(fmin(x, y), NAN, NAN, NAN) IS(maxmag(x, y), NAN, -2, -2) IS(minmag(x, y), 2, -2, -2)
  ODD(sign, ZERO, ZERO) OF(sign, NAN, ZERO)
  expect(__LINE__, nan((BITS)HIDE(0)), NAN);
  expect(__LINE__, nan((VECTOR(BITS, 2))-1).y, NAN);
  PAIR(normalize((T2)(x, y)), -INF, 5, -1, ZERO) PAIR(normalize((T2)(x, y)), -5, INF, -ZERO, 1) PAIR(normalize((T2)(x, y)), -ZERO, ZERO, -ZERO, ZERO)
  PAIR(normalize((T2)(x, y)), INF, NAN, NAN, NAN) PAIR(normalize((T2)(x, y)), ZERO, -least, ZERO, -1)
  PAIR((T2)(length((T2)(x, y)), distance(x, y)), least, 0, least, least)
  if (sizeof(T) == 8) PAIR(normalize((T2)(x, y)), 0x1p-500, 0x1p500, 0x1p-1000, 1)
  printf("done");
}
