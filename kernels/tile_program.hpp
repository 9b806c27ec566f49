#pragma once

#include "kernels/tiling.hpp"

namespace catena {

/// The stage program of a tiling, and the arguments that each launch sets.
struct TileProgram {
  /// An argument that holds a base address, `offset` floats into the launch's weights or past a term's input.
  struct Base {
    Value value;
    Index offset = 0;
    Index term = 0;
    Index way = 0;  ///< whose piece it follows
  };
  /// An accumulator that makes two byte offsets, one in each lane.
  struct Counter {
    Value start;
    std::uint64_t step = 0;

    void set(Launch& launch, std::uint64_t first, int chip) const { launch.set(start, step_back(first, step), chip); }
  };

  ProgramPtr program;
  Counter position;               ///< input and output, along the inner loop
  Counter line;                   ///< input, or weights where the input stands still, and output, along the outer loop
  Counter filter;                 ///< weights, where `line` has no lane for them
  std::vector<Value> input_tops;  ///< by run
  std::vector<Base> taps, weights, biases;
  std::vector<Value> output_bases;  ///< by sum
  std::vector<Value> output_tops;   ///< by range
  std::vector<Value> reload_tops;   ///< of a maximum's earlier passes
  Value weight_top, bias_top, output_length;
  Value keep;       ///< whether the stored sums are added to, or overwritten
  Value sign_base;  ///< 2^23, plus in a first pass the number of signs, as floats
};

TileProgram build_tile_program(const Geometry& geometry, const Machine& machine);

/// What `keep` is set to.
std::uint64_t keep_value(const Problem& problem, bool first_pass);

}  // namespace catena
