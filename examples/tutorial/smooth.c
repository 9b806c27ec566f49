/* The program of docs/tutorial.md: each sample becomes a weighted mean of itself and the next two. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "emax6.h"
#include "emax6lib.c"

#define N (1 << 20)
#ifndef BLOCK
#define BLOCK 4096
#endif
#define E EXP_H3210

static const float weights[3] = {0.25f, 0.5f, 0.25f};

static void smooth_in_c(const float *in, float *out)
{
  for (int i = 0; i < N; i++)
    out[i] = in[i] * weights[0] + in[i + 1] * weights[1] + in[i + 2] * weights[2];
}

static void smooth(float *in, float *out)
{
  Ull LOOP0, INIT0, at, a, b, c, first, second, third;
  Uint w[3];

  memcpy(w, weights, sizeof w); /* the array takes a float as its bits */
  for (int start = 0; start < N; start += BLOCK) {
    float *p0 = in + start, *p1 = p0 + 1, *p2 = p0 + 2, *to = out + start;
#ifdef OVERLAP
    float *next = start + BLOCK < N ? p0 + BLOCK : p0, *last = start > 0 ? to - BLOCK : to;
#else
#define next NULL
#define last NULL
#endif
//EMAX5A begin smooth mapdist=0
    for (INIT0=1,LOOP0=BLOCK,at=0-4; LOOP0--; INIT0=0) {
      exe(OP_ADD, &at, at, E, 4, E, 0, E, OP_NOP, 0, OP_NOP, 0);
      mop(OP_LDWR, 1, &a, p0, at, MSK_W0, p0, BLOCK+2, 0, 0, next, BLOCK+2);
      exe(OP_FML, &first, a, E, w[0], E, 0, E, OP_NOP, 0, OP_NOP, 0);
      mop(OP_LDWR, 1, &b, p1, at, MSK_W0, p0, BLOCK+2, 0, 0, next, BLOCK+2);
      exe(OP_FMA, &second, first, E, b, E, w[1], E, OP_NOP, 0, OP_NOP, 0);
      mop(OP_LDWR, 1, &c, p2, at, MSK_W0, p0, BLOCK+2, 0, 0, next, BLOCK+2);
      exe(OP_FMA, &third, second, E, c, E, w[2], E, OP_NOP, 0, OP_NOP, 0);
      mop(OP_STWR, 1, &third, to, at, MSK_W0, to, BLOCK, 0, 0, last, BLOCK);
    }
//EMAX5A end
  }
//EMAX5A drain_dirty_lmm
}

int main(void)
{
  float *in = aligned_alloc(32, (N + 8) * sizeof(float));
  float *out = aligned_alloc(32, N * sizeof(float)), *expected = malloc(N * sizeof(float));

  for (int i = 0; i < N + 2; i++)
    in[i] = rand() % 1000;
  smooth_in_c(in, expected);
  smooth(in, out);
  puts(memcmp(out, expected, N * sizeof(float)) ? "wrong" : "right");
  return 0;
}
