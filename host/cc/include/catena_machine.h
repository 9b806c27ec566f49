/* What emax6.h and emax7.h give a program: types, sizes and opcodes. CATENA_EMAX is 6 or 7.
 * The names are those of the IMAX authors' interface. This is C89 with GNU extensions. */
#ifndef CATENA_MACHINE_H
#define CATENA_MACHINE_H

#include "catena_opcodes.h"

#ifndef UTYPEDEF
#define UTYPEDEF
typedef unsigned char Uchar;
typedef unsigned short Ushort;
typedef unsigned int Uint;
__extension__ typedef unsigned long long Ull;
__extension__ typedef long long Sll;
typedef long double Dll;
#endif

#define EMAX_NCHIP 4
#define AMAP_DEPTH 64
#define EMAX_WIDTH 4
#define UNIT_WIDTH 4
#define LMEM_SIZE 131072

/* Every file may define these, and the program may too. */
int EMAX_DEPTH;
#if CATENA_EMAX == 7
#define EMAX_NLANE 8
int NLANE;
int LMM_SIZE;
typedef int __catena_has_lanes;
#endif

#endif
