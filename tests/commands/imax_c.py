"""Small IMAX programs for the tests. With its defaults, `program` is correct: it adds 1 to each of 64 words."""

HEAD = """\
#include <stdlib.h>
#include "emax6.h"
#include "emax6lib.c"
#define E EXP_H3210
#define ADD(d, a, b) exe(OP_ADD, d, a, E, b, E, 0, E, OP_NOP, 0, OP_NOP, 0)
#define LOAD(d, base, at, top, len, force) mop(OP_LDWR, 1, d, base, at, MSK_W0, top, len, 0, force, NULL, len)
#define STORE(ex, d, base, at, top, len, force) mop(OP_STWR, ex, d, at, base, MSK_D0, top, len, 0, force, NULL, len)
Ull CHIP, LOOP0, INIT0, AR[64][4], BR[64][4][4], ex0, x, u, v, w, n = 64;
Uint *a, *b, *c, *d;
"""
DRAIN = "\n//EMAX5A drain_dirty_lmm\n"
GET = "LOAD(&u, a, x, a, 64, 0);"
PUT = "STORE(1, &v, b, x, b, 64, 0);"
PLUS_ONE = "ADD(&v, u, 1);"


def region(name, statements, chips=1):
    body = "\n".join(statements)
    return f"""\
void {name}(void) {{
//EMAX5A begin {name} mapdist=0
  for (CHIP=0; CHIP<{chips}; CHIP++) {{
  for (INIT0=1,LOOP0=n,x=0-4; LOOP0--; INIT0=0) {{
ADD(&x, x, 4);
{body}
  }}
  }}
//EMAX5A end
}}
"""


def program(statements=(GET, PLUS_ONE, PUT), main="run();" + DRAIN, chips=1, more=""):
    """a and b lie in one block, whose word i holds 1000 + i."""
    return f"""{HEAD}{region("run", statements, chips)}{more}
int main(void) {{
  int i;
  Uint *memory = aligned_alloc(1 << 20, 1 << 20);
  for (i = 0; i < 1 << 18; i++) memory[i] = 1000 + i;
  a = memory + 1024;
  b = memory + 100000;
{main}
  printf("%u %u\\n", b[0], b[63]);
  return 0;
}}
"""
