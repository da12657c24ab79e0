// The host's NVIDIA GPUs, as their driver lists them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace souk {

struct Gpu {
  /// What CUDA_VISIBLE_DEVICES calls it.
  std::string name;
  /// These two are empty for one that the driver does not list.
  std::string uuid;
  std::string device;

  bool operator==(const Gpu&) const = default;
};

/// Those that this process may open, named by their numbers in nvidia-smi. `root` is / but in tests.
std::vector<Gpu> installed_gpus(const std::filesystem::path& root);

/// A number, or the start of a UUID.
bool is_gpu_name(const std::string& text);
std::vector<Gpu> gpus_named(const std::vector<std::string>& names, const std::vector<Gpu>& installed);

}  // namespace souk
