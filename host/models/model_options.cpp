#include <CLI/App.hpp>

#include "host/formats/npy.hpp"
#include "host/models/model.hpp"
#include "sim/error.hpp"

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
  command
      .add_option("--result", options.result, "The tensor of an ONNX model to compute, in place of its first output")
      ->type_name("NAME");
  const auto read_constants = [&options](const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) {
      const std::size_t equals = setting.rfind('=');
      if (equals == std::string::npos) fail("--constant takes NAME=FILE.npy, and not '{}'", setting);
      options.constants[setting.substr(0, equals)] = share(read_npy(setting.substr(equals + 1)));
    }
  };
  command
      .add_option_function<std::vector<std::string>>("--constant", read_constants,
                                                     "The value of one of an ONNX model's further inputs")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false)
      ->take_all();
}

}  // namespace catena
