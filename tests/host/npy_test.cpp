#include "host/formats/npy.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "support/data.hpp"

namespace catena::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

Tensor parse(const std::string& bytes) { return read_npy(scratch_file("x.npy", bytes)); }
std::string refusal(const std::string& bytes) {
  return error_of([&] { parse(bytes); });
}

TEST(Npy, WhatIsWrittenReadsBack) {
  for (const Dimensions& shape : {Dimensions{}, Dimensions{5}, Dimensions{2, 3, 4000}}) {
    const Tensor tensor = random_tensor(shape, 1);
    std::ostringstream out;
    write_npy(out, tensor);
    EXPECT_EQ((out.str().size() - 4 * tensor.data.size()) % 64, 0);
    const Tensor back = parse(out.str());
    EXPECT_EQ(back.shape, shape);
    EXPECT_EQ(back.data, tensor.data);
  }
}

TEST(Npy, BigEndianIntegersInFortranOrderComeOutAsRowMajorFloats) {
  const Tensor tensor =
      parse(npy("{\"shape\":(2,3),'fortran_order':True,'descr':'>i2'}", "\0\1\0\2\0\3\0\4\1\0\xff\xff"s));
  EXPECT_THAT(tensor.data, ElementsAre(1, 3, 256, 2, 4, -1));
}

TEST(Npy, AFileCutOffAnywhereIsRefusedByName) {
  const std::string whole = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }\n", "12345678");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("x.npy: it is")) << size;
}

TEST(Npy, ABadHeaderIsRefusedBeforeAnythingIsAllocated) {
  const auto with = [](const std::string& type, const std::string& shape) {
    return refusal(npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", ""));
  };
  EXPECT_THAT(with("'<f4'", "(4000000000,)"), HasSubstr("cut off"));
  EXPECT_THAT(with("'<f4'", "(4294967296, 4294967296)"), HasSubstr("the limit is"));
  EXPECT_THAT(with("'<f4'", "(99999999999999999999,)"), HasSubstr("claims a size"));
  EXPECT_THAT(with("'<f4'", "(-1,)"), HasSubstr("damaged"));
  EXPECT_THAT(with("'<f4'", "(1,), 'shape': (1,)"), HasSubstr("damaged"));
  EXPECT_THAT(with("'|O'", "(1,)"), HasSubstr("the type '|O'"));
  EXPECT_THAT(with("[('a', '<f4')]", "(1,)"), HasSubstr("records"));
  EXPECT_THAT(refusal("PK\3\4 and so on"), HasSubstr(".npz"));
}

TEST(Npy, FilesFromOtherWritersGiveTheirKnownValues) {
  CATENA_NEEDS_DATA(folder, "data/npy");
  std::vector<float> ramp(24);
  std::ranges::iota(ramp, 0);
  for (const char* name : {"f8_little_endian.npy", "f8_big_endian.npy", "f8_big_endian_fortran.npy", "f4_version2.npy",
                           "f4_version3.npy"}) {
    EXPECT_EQ(read_npy(folder / name).data, ramp) << name;
  }
  EXPECT_THAT(read_npy(folder / "f2.npy").data, ElementsAre(181, 89, 22, 19, 217, 22, 85, 97, 81, 156));
  EXPECT_EQ(read_npy(folder / "i1.npy").data[0], -109);
  EXPECT_EQ(read_npy(folder / "bool.npy").data[2], 1);
  EXPECT_THAT(read_npy(folder / "f4_scalar.npy").data, ElementsAre(42));
  EXPECT_THAT(read_npy(folder / "f8_python2_long_shape.npy").shape, ElementsAre(2));
  EXPECT_THAT(error_of([&] { read_npy(folder / "c16_complex.npy"); }), HasSubstr("<c16"));
}

TEST(Shape, IsReadAsPeopleTypeIt) {
  for (const char* text : {"2x30", "2X30", "2×30", "2,30", "(2, 30)", "[2, 30,]", "2 * 30"}) {
    EXPECT_EQ(parse_dimensions(text), (Dimensions{2, 30})) << text;
  }
  for (const char* text : {"", "x.npy", "2x-3", "2.5"}) EXPECT_FALSE(parse_dimensions(text)) << text;
}

}  // namespace
}  // namespace catena::test
