/* Regions that no kernel of the library resembles. PATTERN chooses one: 0 is integer work on bytes, 1 a recurrence,
 * and 2 a look-up in a table.
 *
 * Usage: patterns LAUNCHES SEED. It prints the seconds that the launches took, and a checksum.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "emax6.h"
#include "emax6lib.c"

#define WORDS 4096
#define W EXP_H3210

static Uint table[256] __attribute__((aligned(32)));

static void launch(Uint *x, Uint *y, Uint *z)
{
  Ull CHIP, LOOP0, INIT0, AR[64][4], BR[64][4][4];
  Ull at, a, b, c, d, state = 1;

//EMAX5A begin pattern mapdist=0
  for (CHIP=0; CHIP<1; CHIP++) {
    for (INIT0=1,LOOP0=WORDS/2,at=0-8; LOOP0--; INIT0=0) {
      exe(OP_ADD, &at, at, W, 8, W, 0LL, W, OP_AND, 0xffffffffLL, OP_NOP, 0LL);
      mop(OP_LDR, 3, &BR[1][0][1], (Ull)x, at, MSK_W0, (Ull)x, WORDS, 0, 0, (Ull)NULL, WORDS);
      mop(OP_LDR, 3, &BR[1][2][1], (Ull)y, at, MSK_W0, (Ull)y, WORDS, 0, 0, (Ull)NULL, WORDS);
#if PATTERN == 0
      exe(OP_MMAX, &a, BR[1][0][1], W, BR[1][2][1], W, 0LL, W, OP_NOP, 0LL, OP_NOP, 0LL);
      exe(OP_MSAD, &b, BR[1][0][1], W, BR[1][2][1], W, 0LL, W, OP_NOP, 0LL, OP_NOP, 0LL);
      exe(OP_MAUH, &c, a, EXP_B5410, b, W, 0LL, W, OP_NOP, 0LL, OP_SRLM, 1LL);
      exe(OP_MH2BW, &d, c, W, b, W, 0LL, W, OP_XOR, a, OP_NOP, 0LL);
#elif PATTERN == 1
      exe(OP_SUB, &a, BR[1][0][1], W, BR[1][2][1], W, 0LL, W, OP_NOP, 0LL, OP_NOP, 0LL);
      exe(OP_ADD, &state, state, W, a, W, 0LL, W, OP_XOR, BR[1][0][1], OP_SRL, 1LL);
      exe(OP_ADD, &d, a, W, state, W, 0LL, W, OP_NOP, 0LL, OP_NOP, 0LL);
#else
      exe(OP_ADD, &a, BR[1][0][1], W, BR[1][2][1], W, 0LL, W, OP_AND, 0x000003fc000003fcLL, OP_NOP, 0LL);
      mop(OP_LDWR, 1, &BR[3][0][1], (Ull)table, a, MSK_W0, (Ull)table, 256, 0, 0, (Ull)NULL, 256);
      mop(OP_LDWR, 1, &BR[3][0][0], (Ull)table, a, MSK_W1, (Ull)table, 256, 0, 0, (Ull)NULL, 256);
      exe(OP_ADD, &d, BR[3][0][1], EXP_H1010, BR[3][0][0], W, 0LL, W, OP_NOP, 0LL, OP_NOP, 0LL);
#endif
      mop(OP_STR, 3, &d, at, (Ull)z, MSK_D0, (Ull)z, WORDS, 0, 0, (Ull)NULL, WORDS);
    }
  }
//EMAX5A end
}

static double now(void)
{
  struct timespec time;

  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
  long i, words = atol(argv[1]) * WORDS;
  Uint *x = aligned_alloc(32, 3 * words * sizeof(Uint)), *y = x + words, *z = y + words, sum = 0;
  double seconds;

  srand(atoi(argv[2]));
  for (i = 0; i < 256; i++) table[i] = rand();
  for (i = 0; i < 3 * words; i++) x[i] = rand();
  seconds = now();
  for (i = 0; i < words; i += WORDS) launch(x + i, y + i, z + i);
//EMAX5A drain_dirty_lmm
  seconds = now() - seconds;
  for (i = 0; i < words; i++) sum = sum * 31 + z[i];
  printf("%g %08x\n", seconds, sum);
  return 0;
}
