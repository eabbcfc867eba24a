#include "plan/cuda_launch.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

namespace bridle::bench {
namespace {

constexpr const char* empty_kernel =
    ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }\n";

template <class... Parameters>
auto find(void* driver, const char* name) {
  return reinterpret_cast<int (*)(Parameters...)>(dlsym(driver, name));
}

template <class... Parameters>
bool succeeds(void* driver, const char* name, Parameters... given) {
  const int result = find<Parameters...>(driver, name)(given...);
  if (result != 0) std::printf("  CUDA is not timed, since %s gave error %d\n", name, result);
  return result == 0;
}

}  // namespace

std::function<void()> cuda_launch() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  int device = 0;
  void* context = nullptr;
  void* module = nullptr;
  void* kernel = nullptr;
  if (driver == nullptr) std::puts("  CUDA is not timed, since it has no driver here");
  if (driver == nullptr || !succeeds(driver, "cuInit", 0U) || !succeeds(driver, "cuDeviceGet", &device, 0) ||
      !succeeds(driver, "cuDevicePrimaryCtxRetain", &context, device) ||
      !succeeds(driver, "cuCtxSetCurrent", context) ||
      !succeeds(driver, "cuModuleLoadData", &module, empty_kernel) ||
      !succeeds(driver, "cuModuleGetFunction", &kernel, module, +"empty"))
    return {};
  const auto launch = find<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                           void**, void**>(driver, "cuLaunchKernel");
  const auto synchronise = find<void*>(driver, "cuStreamSynchronize");
  return [=] {
    if (launch(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr) != 0 || synchronise(nullptr) != 0)
      throw std::runtime_error("a CUDA launch failed");
  };
}

}  // namespace bridle::bench
