#include "platform/host/gpus.hpp"

#include <unistd.h>

#include <algorithm>

#include "platform/host/kernel_files.hpp"

namespace souk {

std::vector<Gpu> installed_gpus(const std::filesystem::path& root) {
  std::vector<Gpu> gpus;
  for (const std::filesystem::path& slot : entries_in(root / "proc/driver/nvidia/gpus")) {
    const std::string information = read_kernel_file(slot / "information");
    const std::string device = "dev/nvidia" + word_after(information, "Device Minor:");
    // A batch system or a container keeps the others from this process, and CUDA then does not count them.
    if (access((root / device).c_str(), R_OK | W_OK) != 0) continue;
    // Until a GPU has first been used, the driver may show question marks.
    const std::string uuid = word_after(information, "GPU UUID:");
    gpus.push_back(
        {std::to_string(gpus.size()), uuid.find('?') == std::string::npos ? uuid : "", '/' + device});
  }
  return gpus;
}

bool is_gpu_name(const std::string& text) {
  const bool is_uuid = text.starts_with("GPU-") || text.starts_with("MIG-");
  const std::size_t start = is_uuid ? 4 : 0;
  return text.size() > start && text.size() <= (is_uuid ? 64 : 4) && (text == "0" || text[0] != '0') &&
         text.find_first_not_of(is_uuid ? "0123456789abcdefGPU-/" : "0123456789", start) == std::string::npos;
}

std::vector<Gpu> gpus_named(const std::vector<std::string>& names, const std::vector<Gpu>& installed) {
  std::vector<Gpu> gpus;
  gpus.reserve(names.size());
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(
        installed, [&](const Gpu& gpu) { return gpu.name == name || gpu.uuid.starts_with(name); });
    gpus.push_back(found == installed.end() ? Gpu{name} : Gpu{name, found->uuid, found->device});
  }
  return gpus;
}

}  // namespace souk
