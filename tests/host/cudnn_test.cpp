// What can be tested of the plug-in without a GPU.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gmock/gmock.h>

#include "host/backends/backend.hpp"
#include "host/backends/cudnn/descriptors.hpp"
#include "host/installation.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

TEST(Cudnn, WorksOutTheSameOutputShapeFromOurDescriptors) {
  for (const ConvShape& shape :
       {ConvShape{1, 18, {242, 242}, 16, {3, 3}}, ConvShape{2, 6, {17, 23}, 4, {2, 5}, {2, 3}, {1, 4}, {3, 2}, 2}}) {
    const gpu::ConvDescriptors described{shape};
    std::array<int, 4> sizes{};
    ASSERT_EQ(cudnnGetConvolutionNdForwardOutputDim(described.convolution.get(), described.input.get(),
                                                    described.weights.get(), sizes.size(), sizes.data()),
              CUDNN_STATUS_SUCCESS);
    EXPECT_THAT(sizes, testing::ElementsAre(shape.batch, shape.filters, shape.output().height, shape.output().width));
  }
}

TEST(Cudnn, ThePluginLoadsAndWithoutAGpuSaysWhy) {
  if (int count = 0; cudaGetDeviceCount(&count) == cudaSuccess) GTEST_SKIP() << "there is a GPU";
  void* const plugin = dlopen((library_folder() / "libcatena-cudnn.so").c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr);
  auto* const open = reinterpret_cast<Backend* (*)()>(dlsym(plugin, "catena_open_cudnn"));
  ASSERT_NE(open, nullptr);
  EXPECT_THAT(error_of(open), testing::HasSubstr("CUDA failed to find a GPU"));
}

}  // namespace
}  // namespace catena::test
