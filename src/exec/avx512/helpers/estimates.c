/* The chip's estimates of 1/x and 1/sqrt(x): straight lines through short segments, cut to 17 bits. The
 * numbers are those that Intel gives in "Reference Implementations for IA Approximation Instructions". */
#include "exec/avx512/helpers/real.h"

/* The value is at the middle of the segment. */
typedef struct segment {
  int32_t value, slope;
} segment;

/* From 1 to 2, with values in units of 2^-18. */
static const segment reciprocals[64] = {
    {260119, 1009}, {256148, 977}, {252296, 949}, {248558, 921}, {244929, 893}, {241405, 869}, {237981, 843},
    {234652, 821},  {231416, 797}, {228266, 777}, {225202, 755}, {222220, 735}, {219314, 717}, {216485, 699},
    {213727, 681},  {211038, 663}, {208417, 647}, {205859, 631}, {203364, 617}, {200929, 601}, {198551, 587},
    {196229, 573},  {193960, 561}, {191743, 547}, {189576, 535}, {187458, 523}, {185387, 513}, {183360, 501},
    {181377, 491},  {179439, 479}, {177540, 469}, {175681, 459}, {173860, 451}, {172077, 441}, {170330, 433},
    {168618, 423},  {166940, 415}, {165295, 407}, {163682, 399}, {162101, 391}, {160550, 385}, {159027, 377},
    {157535, 369},  {156069, 363}, {154631, 357}, {153219, 349}, {151832, 343}, {150470, 337}, {149133, 331},
    {147819, 325},  {146528, 319}, {145260, 315}, {144012, 309}, {142787, 303}, {141582, 299}, {140397, 293},
    {139232, 289},  {138085, 285}, {136959, 279}, {135853, 275}, {134763, 271}, {133689, 267}, {132631, 263},
    {131589, 259}};

/* From 1 to 2 and from 2 to 4, with values in units of 2^-19. */
static const segment roots[2][32] = {
    {{520261, 1001}, {512437, 955}, {504953, 915}, {497790, 877}, {490922, 841}, {484331, 807}, {478001, 775},
     {471909, 747},  {466046, 719}, {460397, 693}, {454947, 669}, {449688, 647}, {444606, 625}, {439694, 603},
     {434939, 585},  {430335, 567}, {425875, 549}, {421551, 533}, {417355, 517}, {413284, 501}, {409329, 487},
     {405487, 473},  {401748, 461}, {398111, 449}, {394571, 437}, {391127, 425}, {387770, 415}, {384498, 403},
     {381307, 393},  {378194, 385}, {375155, 375}, {372190, 367}},
    {{367881, 707}, {362349, 675}, {357056, 647}, {351992, 619}, {347136, 595}, {342475, 571}, {337997, 549},
     {333693, 527}, {329545, 509}, {325551, 491}, {321697, 473}, {317977, 457}, {314385, 441}, {310910, 427},
     {307549, 413}, {304295, 401}, {301139, 389}, {298079, 377}, {295115, 365}, {292237, 355}, {289439, 345},
     {286722, 335}, {284080, 325}, {281508, 317}, {279006, 309}, {276569, 301}, {274195, 293}, {271882, 285},
     {269625, 279}, {267425, 271}, {265276, 265}, {263178, 259}}};

enum { STEPS = 1024 }; /* in a segment; the argument's lower bits are ignored */

/* `unit` brings the value to units of 2^-26, which are those of a step's slope. */
static double interpolate(const segment *segments, uint32_t count, int32_t unit, double significand) {
  const uint32_t step = (uint32_t)((significand - 1) * count * STEPS);
  const segment line = segments[step / STEPS];
  return ((line.value * unit - line.slope * ((int32_t)(step % STEPS) - STEPS / 2)) >> 9) * 0x1p-17;
}

double te_estimate_reciprocal(double significand) {
  return significand == 1 ? 1 : interpolate(reciprocals, 64, 256, significand);
}

double te_estimate_reciprocal_root(double significand, bool doubled) {
  return significand == 1 && !doubled ? 1 : interpolate(roots[doubled], 32, 128, significand);
}
