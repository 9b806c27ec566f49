// IDX and .npy, plain or gzip.

#include "host/formats/samples.hpp"
#include "tests/fuzz/target.hpp"

void catena::parse(std::string_view bytes) {
  const Samples samples = open_array(as_file(bytes));
  std::vector<float> values(std::min<Index>(count_elements(samples.shape, "the array"), 1 << 16));
  samples.read(values);
}
