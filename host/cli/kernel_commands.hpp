#pragma once
// `catena conv` and `catena matmul`. Each returns the exit status.

#include "host/backends/comparison.hpp"
#include "host/options/simulation_options.hpp"

namespace catena {

struct KernelArguments {
  std::string first;  ///< each a .npy file or a shape
  std::string second;
  std::string bias;
  std::string stride = "1";
  std::string pad = "0";
  std::string dilation = "1";
  Index groups = 1;
  bool relu = false;
  bool binary = false;
  std::string mapping = "auto";
  bool explain = false;
  std::string output;
  std::string emit_c;
  std::uint32_t seed = 1;
  std::vector<std::string> other_machines;
  ComparisonOptions comparison;
  SimulationOptions simulation;
};

int conv_command(const KernelArguments& arguments);
int matmul_command(const KernelArguments& arguments);

}  // namespace catena
