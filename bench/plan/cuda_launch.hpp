// The least that CUDA does for a job. It needs only the driver, which is found at run time.
#pragma once

#include <functional>

namespace bridle::bench {

/// Launches an empty kernel and waits for it. The function is empty if there is no CUDA device.
std::function<void()> cuda_launch();

}  // namespace bridle::bench
