#include <CLI/App.hpp>

#include "host/models/model.hpp"

namespace catena {

void add_model_options(CLI::App& command, ModelOptions& options) {
  Conventions& conventions = options.conventions;
  command.add_option("--arch", options.arch, "How the layers of a weights-only file connect: TOML or Keras JSON")
      ->type_name("FILE");
  command.add_option("--axes", conventions.axes, "The order of the weights' axes, where the shapes allow several")
      ->type_name("keras|keras-reversed|chainer|pytorch|paddle");
  command.add_option("--flatten", conventions.flatten, "The order in which a TOML file's linear layer takes an image")
      ->type_name("chw|hwc");
  command.add_flag_function(
      "--theano,!--no-theano", [&conventions](std::int64_t count) { conventions.theano = count > 0; },
      "Whether Keras ran on Theano, which flips filters, where the files do not say");
}

}  // namespace catena
