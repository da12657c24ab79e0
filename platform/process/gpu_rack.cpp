#include "platform/process/gpu_rack.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/core/error.hpp"

namespace souk {

bool GpuRack::lend(const RunKey& run, StartProcess& order) {
  if (order.gpus > gpus_.size())
    throw Error(Fault::operation, fmt::format("the node has {} of its {} GPUs", gpus_.size(), order.gpus));
  if (std::ranges::count(holders_, std::optional<RunKey>()) < order.gpus) return false;
  std::vector<std::string> names;
  for (std::size_t index = 0; names.size() < order.gpus; ++index) {
    if (holders_[index]) continue;
    holders_[index] = run;
    const Gpu& gpu = gpus_[index];
    // In a sandbox CUDA counts only the devices that are shown, so the host's numbers would be wrong.
    names.push_back(order.persona.is_guest && !gpu.uuid.empty() ? gpu.uuid : gpu.name);
    if (!gpu.device.empty()) order.devices.push_back(gpu.device);
  }
  std::erase_if(order.environment,
                [](const Bytes& entry) { return entry.starts_with("CUDA_DEVICE_ORDER="); });
  order.environment.push_back(fmt::format("CUDA_VISIBLE_DEVICES={}", fmt::join(names, ",")));
  // Or CUDA would number them by their speed.
  order.environment.emplace_back("CUDA_DEVICE_ORDER=PCI_BUS_ID");
  return true;
}

bool GpuRack::take_back(const RunKey& run) {
  bool had_any = false;
  for (std::optional<RunKey>& holder : holders_) {
    if (holder != run) continue;
    holder.reset();
    had_any = true;
  }
  return had_any;
}

}  // namespace souk
