/* What emax6lib.c and emax7lib.c give a program. The work is done by Catena's runtime library. */
#ifndef CATENA_LIBRARY_H
#define CATENA_LIBRARY_H

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>
#ifdef ARMZYNQ
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "catena_machine.h"

/* The declaration of abs must be read before the macro exists, wherever the program includes it. */
#include <stdlib.h>
#define abs(a) ((a) > 0 ? (a) : -(a))
#define ad(a, b) ((a) < (b) ? (b) - (a) : (a) - (b))
#define ss(a, b) ((a) < (b) ? 0 : (a) - (b))

/* Outside a region these act on host memory at once, and take no modelled time. */
int exe(Uint op1, Ull* d, Ull s1, Uint exp1, Ull s2, Uint exp2, Ull s3, Uint exp3, Uint op2, Ull s4, Uint op3, Ull s5);
void ex4(Uint op1, Ull* d, Ull* s1, Uint exp1, Ull* s2, Uint exp2, Ull* s3, Uint exp3, Uint op2, Ull* s4, Uint op3,
         Ull* s5);
void cex(Uint op, Ull* ex, Ull c3, Ull c2, Ull c1, Ull c0, Ushort pattern);
void mex(Uint op2, Uchar** d2, Uchar* base2, Ull step2, Uint op1, Uchar** d1, Uchar* base1, Ull step1, Ull limit,
         Ull s2, Ull s1);
void mop(Uint op, Ull ex, Ull* d, Ull base, Ull offset, Uchar msk, Ull top, Uint len, Uint blk, Uchar force, Ull ptop,
         Uint plen);
void mo4(Uint op, Ull ex, Ull* d, Ull base, Ull offset, Uchar msk, Ull top, Uint len, Uint blk, Uchar force, Ull ptop,
         Uint plen);
Ull exm(Ull value, Uchar exp);
Ull eam(Ull value, Uchar msk);
Ull urand(int state);
int convf32tou7(Uchar* out, float in);
int convf32tou8(Uchar* out, float in);
int convu8tof32(float* out, Uchar in);
int enable_x11;

/* The device. Writes to its registers are ignored; `stat` tells the machine's depth and memory size. */
#define DMA_BASE2_PHYS 0x50000000
#define REG_BASE2_PHYS 0x50100000
#define LMM_BASE2_PHYS 0x60000000
enum { CMD_NOP, CMD_RESET, CMD_SCON, CMD_EXEC };
struct reg_ctrl {
  struct {
    Ull stat, mcid, cmd, adtr, csel, dmrp;
  } i[EMAX_NCHIP];
};
struct emax_info {
  Ull dma_phys, dma_vadr, dma_mmap, reg_phys, reg_vadr, reg_mmap;
  Ull lmm_phys, lmm_vadr, lmm_mmap, ddr_phys, ddr_vadr, ddr_mmap;
};
struct catena_driver {
  volatile Ull dma_ctrl, reg_ctrl;
};
#if CATENA_EMAX == 7
struct catena_driver emax7[EMAX_NLANE];
struct emax_info emax_info[EMAX_NLANE];
#else
struct catena_driver emax6;
struct emax_info emax_info;
#endif

enum { NANOS_ARM, NANOS_DRAIN, NANOS_CONF, NANOS_REGV, NANOS_RANGE, NANOS_LOAD, NANOS_EXEC, NANOS_TOTAL, NANOS_CLASS };
#ifdef ARMSIML
#define CATENA_CSIM 1
#else
#define CATENA_CSIM 0
#endif
int __catena_open(struct emax_info* lanes, int wanted, int csim);
void __catena_timers(int lane, Ull* totals, Ull* reading, int csim, int reset);
void __catena_show_timers(const Ull* totals, int csim);

#if !defined(NO_EMAX6LIB_BODY) && !defined(NO_EMAX7LIB_BODY)
/* Weak, so that any number of files may include this. */
#define CATENA_WEAK __attribute__((weak))

/* The timers read modelled time, which passes only in launches and drains: get_nanosec has nothing to add. */
#if CATENA_EMAX == 7
Ull nanosec_sav[EMAX_NLANE], nanosec[EMAX_NLANE][NANOS_CLASS];
CATENA_WEAK int emax7_open(int lanes) { return __catena_open(emax_info, lanes, 0); }
CATENA_WEAK void reset_nanosec(int lane) { __catena_timers(lane, nanosec[lane], &nanosec_sav[lane], CATENA_CSIM, 1); }
CATENA_WEAK void get_nanosec(int lane, int kind __attribute__((unused))) {
  __catena_timers(lane, nanosec[lane], &nanosec_sav[lane], CATENA_CSIM, 0);
}
CATENA_WEAK void show_nanosec(int lane) {
  get_nanosec(lane, NANOS_ARM);
  printf("LANE%d ", lane);
  __catena_show_timers(nanosec[lane], CATENA_CSIM);
}
CATENA_WEAK void sleep_nanosec(int length __attribute__((unused))) {}
#define CATENA_LANES emax_info
#else
Ull nanosec_sav, nanosec[NANOS_CLASS];
CATENA_WEAK int emax6_open(void) { return __catena_open(&emax_info, 1, 0); }
CATENA_WEAK void reset_nanosec(void) { __catena_timers(0, nanosec, &nanosec_sav, CATENA_CSIM, 1); }
CATENA_WEAK void get_nanosec(int kind __attribute__((unused))) {
  __catena_timers(0, nanosec, &nanosec_sav, CATENA_CSIM, 0);
}
CATENA_WEAK void show_nanosec(void) {
  get_nanosec(NANOS_ARM);
  __catena_show_timers(nanosec, CATENA_CSIM);
}
#define CATENA_LANES &emax_info
#endif

#ifdef ARMSIML
/* The authors' simulator protects no memory, and programs for it overrun their last static array unharmed. */
__asm__(".pushsection .catena_spare, \"aw\", %nobits\n.zero 16777216\n.popsection");
/* A program for that simulator finds the registers at a fixed address. */
__attribute__((constructor)) static void __catena_open_csim(void) { __catena_open(CATENA_LANES, 1, 1); }
#endif
#endif

#endif
