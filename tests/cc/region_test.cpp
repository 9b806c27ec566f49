// Placement, the rules of the machine and the warnings, on regions written as IMAX C.

#include "host/cc/region/region.hpp"

#include <gmock/gmock.h>

#include <regex>

#include "host/cc/driver/make.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

using testing::HasSubstr;

/// Stands in for the preprocessor. `add(&d, a, b)`, `load(&d, base, offset, top)` and `store(&d, base, offset, top)`
/// are short for the usual calls.
std::string expand(std::string text) {
  const auto replace = [&](const char* pattern, const char* with) {
    text = std::regex_replace(text, std::regex{pattern}, with);
  };
  replace(R"(\badd\(([^,]*),([^,]*),([^;]*)\);)", "exe(OP_ADD,$1,$2,0,$3,0,0,0,0,0,0,0);");
  replace(R"(\bload\(([^,]*),([^,]*),([^,]*),([^;]*)\);)", "mop(OP_LDWR,1,$1,$2,$3,14,$4,8,0,0,0,8);");
  replace(R"(\bstore\(([^,]*),([^,]*),([^,]*),([^;]*)\);)", "mop(OP_STWR,1,$1,$2,$3,14,$4,8,0,0,0,8);");
  std::map<std::string, int> codes;
  const auto define = [&](const auto&... tables) {
    (std::ranges::for_each(tables, [&](const auto& row) { codes[std::string{row.name}] = static_cast<int>(row.code); }),
     ...);
  };
  define(kOps, kLogics, kShifts, kMemoryOps, kAdvances);
  std::string result = "# 1 \"t.c\"\n";
  for (const cc::Token& token : cc::tokenize(text)) {
    const auto code = codes.find(std::string{token.text});
    result.append(token.line + 1 - std::ranges::count(result, '\n') - 1, '\n');
    result += (code == codes.end() ? std::string{token.text} : std::to_string(code->second)) + ' ';
  }
  return result;
}

struct Translation {
  ProgramPtr program;
  std::string error;
  std::string warnings;
};

/// A body that has no loop of its own is put in a `while`. It starts on line 2.
Translation translate(const std::string& body, int mapdist = 0) {
  const bool looped = body.starts_with("for") || body.starts_with("while");
  const std::string text =
      expand(fmt::format("begin \"r\" {} {}\n{}{}", mapdist, looped ? "" : "while (n--) {", body, looped ? "" : "}"));
  const std::vector<cc::Token> tokens = cc::tokenize(text);
  Translation result;
  cc::Warnings warnings;
  result.error = error_of([&] { result.program = cc::translate(tokens, 64, warnings).program; });
  result.warnings = fmt::format("{}", fmt::join(warnings.lines(), ""));
  return result;
}

std::string repeated(int count, const std::string& pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += std::regex_replace(pattern, std::regex{"#"}, std::to_string(i));
  return text;
}

const std::string kTwoLoops =
    "for (INIT1=1,LOOP1=2,y=0; LOOP1--; INIT1=0) { for (INIT0=1,LOOP0=2,x=0; LOOP0--; INIT0=0) {";
const std::string kMex = "mex(2,&p,INIT0?a:p,INIT0?0:8,3,&q,INIT0?b:q,INIT0?0:8,0,";

/// Each statement's cell, in the order of the rows.
std::string cells(const std::string& body) {
  const Translation translation = translate(body);
  if (!translation.program) return translation.error;
  std::string text;
  for (const Statement& statement : translation.program->statements) {
    const Exe* exe = std::get_if<Exe>(&statement.action);
    text += fmt::format("{},{}{} ", statement.site.cell.row, statement.site.cell.column,
                        exe != nullptr && exe->folded ? "f" : "");
  }
  return text;
}

TEST(Placement, FollowsTheCursorAndTheData) {
  EXPECT_EQ(cells(repeated(5, "add(&v#, a, 1);")), "0,1 0,2 0,3 1,0 1,1 ");
  EXPECT_EQ(cells(kTwoLoops + "add(&u, a, 1); add(&v, u, 1); store(&v, p, 0, p); }}"), "0,2 1,0 1,0 ");
  EXPECT_EQ(cells("load(&u, p, 0, p); load(&v, p, 4, p); load(&w, q, 0, q);"), "0,0 0,0 0,1 ");
  EXPECT_EQ(cells("exe(0,&AR[4][2],0,0,0,0,0,0,0,0,0,0); add(&u, a, 1);"), "4,2 4,2 ");
}

TEST(Placement, FoldsAnAccumulatorOntoItsLoadAndAFixedExeOntoItsRow) {
  EXPECT_EQ(cells("add(&i, i, 4); load(&s, p, i, p); add(&s, s, 1); store(&s, i, p, p);"), "0,1 1,0 1,0f 1,0 ");
  EXPECT_EQ(cells("load(&BR[2][1][1], p, 0, p); add(&AR[2][1], BR[2][1][1], 1);"), "2,1 2,1f ");
}

struct Case {
  std::string body;
  std::string message;
  int mapdist = 0;
};

TEST(Rules, EachIsRefusedWithItsPlaceAndCause) {
  const std::vector<Case> cases{
      {"a = 1;", "t.c:2: 'a' cannot stand in a region"},
      {"add(&u, a, 1);;", "empty statement"},
      {"add(&u, a + 1, 1);", "neither a constant nor a plain variable"},
      {"add(&u, s.a, 1);", "neither a constant nor a plain variable"},
      {"add(&u, a[i], 1);", "must be a plain number"},
      {"add(&u, a, 1.5);", "pass a float as its bits"},
      {"add(&u, a, 1/0);", "divides by zero"},
      {"add(&u, a, " + std::string(300, '~') + "1);", "nested more than 200"},
      {"exe(1,2);", "takes 12 arguments, not 2"},
      {repeated(1025, "cex();"), "at most 1024"},
      {"for (CHIP=0; CHIP<5; CHIP++) { while (n--) { }}", "1 to 4 chips"},
      {"for (CHIP=1; CHIP<2; CHIP++) { while (n--) { }}", "the chip loop comes first"},
      {"for (INIT0=1,LOOP0=2,x=0; LOOP1--; INIT0=0) { }", "cannot run this loop"},
      {"for (CHIP=0; CHIP<2; CHIP++) { add(&u, a, 1); while (n--) { }}", "before every call"},
      {"for (CHIP=0; CHIP<2; CHIP++) { }", "no inner loop"},
      {"add(&u, n, 1);", "n controls a loop"},
      {"add(&u, INIT0?u:a, 1);", "one variable twice"},
      {"add(&u, u, INIT0?4:1);", "must end in 0"},
      {"add(&u, INIT0?u:u, INIT0?4:0);", "not on both"},
      {"exe(OP_FOR,&u,a,0,0,0,0,0,0,0,0,0);", "belongs to the loop counters"},
      {"exe(63,&u,a,0,0,0,0,0,0,0,0,0);", "is not an operation"},
      {"ex4(OP_MMAX,AR[1],a,0,b,0,c,0,0,0,0,0);", "ex4 cannot run OP_MMAX"},
      {"ex4(OP_ADD,AR[1],a,0,b,0,c,0,OP_AND,0,0,0);", "no logic or shift"},
      {"cex(0,&ex0,0,0,0,a,1);", "must be OP_CEXE"},
      {"add(&AR[64][0], a, 1);", "t.c:2: row 64, column 0: there is no such cell"},
      {"add(&u, a, 1);" + repeated(64, "add(&v, u, 1); add(&u, v, 1);"), "row 64, column 0: there is no such cell"},
      {"add(&AR[3][0], a, 1);\nadd(&AR[2][0], AR[3][0], 1);", "t.c:3: row 2, column 0: AR[3][0] is made in row 3"},
      {"add(&AR[3][0], a, 1); load(&BR[2][0][1], p, 0, p);", "only an exe may go back"},
      {"add(&AR[3][0], a, 1); add(&AR[3][0], a, 2);", "ALU is already in use"},
      {"add(&AR[3][2], a, 1); ex4(OP_ADD,AR[3],a,0,b,0,c,0,0,0,0,0);", "all four ALUs"},
      {"load(&BR[2][0][1], p, 0, p); load(&BR[2][0][1], p, 4, p);", "port 1 is already in use"},
      {"load(&BR[2][0][0], p, 0, p);", "first load must go to slot 1"},
      {"load(&BR[2][0][1], p, 0, p); load(&BR[2][0][0], q, 0, q);", "must name the same range"},
      {"exe(OP_ADD3,&u,a,0,b,0,c,0,OP_AND,d,0,0);", "three register inputs"},
      {"exe(OP_ADD,&u,a,0,b,0,0,0,0,0,OP_SLL,64);", "the largest is 63"},
      {"store(&a, p, 0, p);", "must be computed or loaded"},
      {"add(&i, i, 4); add(&j, j, 4); load(&u, p, i, p); load(&v, p, j, p);", "only one computed offset"},
      {"load(&u, p++, 4, p);", "offset must be 0"},
      {kMex + "BR[2][1][1],BR[2][1][0]);", "column 2 or 3"},
      {kMex + "BR[2][2][1],BR[2][3][0]);", "of one cell"},
      {kMex + "BR[2][2][1],BR[2][2][0]);", "must be followed by a load"},
      {repeated(4, "mo4(OP_LDRQ,1,BR[9][#],p,0,14,p,8,0,0,0,8);") + "add(&AR[10][0], a, 1);",
       "row 9 has no output register left for a"},
      {repeated(4, "exe(OP_ADD3,&AR[1][#],a#,0,b#,0,c#,0,0,0,0,0);") +
           "add(&AR[0][1], z, 1); add(&AR[5][0], AR[0][1], 1);",
       "needs BR[0][1][2], which already carries"},
      {"mop(OP_LDWR,1,&u,p,0,14,p,8,2,0,0,8);", "gather mode of EMAX5"},
      {"mop(OP_LDWR,1,&BR[62][0][1],p,0,14,p,8,0,0,q,8);", "row 64, outside the array", 2},
      {"add(&AR[1][0], a, 1); mop(OP_STWR,1,&AR[1][0],p,0,14,p,8,0,0,q,8);", "row -1, outside the array", 2},
      {"load(&BR[1][0][1], a, 0, a); add(&AR[2][0], a, 1); mop(OP_STWR,1,&AR[2][0],p,0,14,p,8,0,0,q,8);",
       "post-drain needs memory port 1", 1},
      {"mop(OP_LDWR,1,&BR[1][0][1],p,0,14,p,8,0,0,q,8); mop(OP_LDWR,1,&BR[1][2][1],p,0,14,p,8,0,0,0,8); "
       "load(&BR[2][2][1], r, 0, r);",
       "must shrink", 1},
      {"add(&AR[1][0], a, 1); store(&AR[1][0], p, 0, p); add(&AR[2][0], a, 1); store(&AR[2][0], p, 4, p);",
       "stores to the same range"},
      {"add(&AR[1][0], a, 1); mo4(OP_LDDMQ,1,BR[1][0],p,0,14,0,0,0,0,0,0);", "needs its cell's ALU"},
  };
  for (const Case& item : cases)
    EXPECT_THAT(translate(item.body, item.mapdist).error, HasSubstr(item.message)) << item.body.substr(0, 200);
}

TEST(Warnings, NameWhatTheArrayDoesDifferentlyFromC) {
  const std::vector<Case> cases{
      {"add(&u, a, 1|2<<4);", "t.c:2: warning: '1 | 2 << 4' is 0x30 on the array"},
      {"add(&u, a, 4<<32);", "shifts all 32 bits out"},
      {"add(&u, a, 1); mop(OP_STR,1,&u,p,0,14,p,8,0,0,0,8);", "ignores the constant ex"},
      {"add(&u, a, 1); cex(1,&ex0,0,0,0,a,2); add(&v, a, 2); mop(OP_STR,ex0,&v,p,0,14,p,8,0,0,0,8);",
       "names ex0, but a store obeys its own cell"},
      {"add(&u, a, 1); add(&u, u, 1);", "ignores the earlier u"},
      {"add(&u, v, 1); add(&v, u, 1);", "v is read here and written later"},
      {kTwoLoops + "add(&x, x, 4); }}", "the inner for restarts x"},
      {kTwoLoops + "add(&z, INIT0?z:z, 4); }}", "the array restarts z"},
      {"for (CHIP=0; CHIP<2; CHIP++) { while (n--) { load(&u, p++, 0, t); }}", "every chip starts p"},
      {"add(&u, AR[3][0], 1);", "no earlier statement"},
      {kTwoLoops + "} add(&u, a, 1); }", "outside the inner loop"},
      {"mop(OP_LDWR,1,&u,p,0,14,p,8,0,1,q,8);", "with force 1 and a ptop"},
  };
  for (const Case& item : cases) EXPECT_THAT(translate(item.body).warnings, HasSubstr(item.message)) << item.body;
  EXPECT_EQ(translate(kTwoLoops + "add(&x, INIT0?x:x, 4); add(&y, y, INIT0?(8LL<<32)|8:0); }}").warnings, "");
}

TEST(Constants, HaveTheTypesOfC) {
  const auto value = [](const std::string& text) {
    const ProgramPtr program = translate("add(&u, a, " + text + ");").program;
    return (*program)[std::get<Exe>(program->statements[0].action).in[1]].literal;
  };
  EXPECT_EQ(value("0-8"), -8ULL);
  EXPECT_EQ(value("~0x80000000"), 0x7fffffff);
  EXPECT_EQ(value("(0-8)/2"), -4ULL);
  EXPECT_EQ(value("(3LL<<32)|(Uint)(0-1)"), 0x3ffffffff);
  EXPECT_EQ(value("010+(Ull)((void *)0)"), 8);
}

TEST(Recipes, OnlyAToolInCommandPositionIsReplaced) {
  const auto rewrite = [](const std::string& line) { return cc::rewrite_recipe(line, "C"); };
  EXPECT_EQ(rewrite("../../src/conv-mark/conv-mark a.c > a.c-mark.c"), "C make-recipe conv-mark a.c > a.c-mark.c");
  EXPECT_EQ(rewrite("cd x && X=1 aarch64-elf-gcc -c cc; cpp -P a"), "cd x && X=1 C cc -c cc; C cc -E -P a");
  EXPECT_EQ(rewrite("echo 'a; gcc' \"b | cc\" gcc"), "echo 'a; gcc' \"b | cc\" gcc");
}

}  // namespace
}  // namespace catena::test
