#include "agents/job/needs.hpp"

#include <fmt/format.h>

namespace souk {

double Capacity::weight_of(std::uint32_t task_cpus, std::uint64_t task_memory) const {
  const double memory_share = static_cast<double>(task_memory) / std::max(1.0, static_cast<double>(memory));
  return std::max({1.0, static_cast<double>(task_cpus), cpus * memory_share});
}

std::string misfit(const Requirements& requirements, const Capacity& capacity, const Labels& labels) {
  if (capacity.cpus == 0 && requirements.cpus > 0) return "sells no cores";
  for (const auto& [key, value] : requirements.labels) {
    const auto found = labels.find(key);
    if (found != labels.end() && found->second == value) continue;
    if (found != labels.end() && key == architecture_label)
      return fmt::format("is {}, and the job is for {}", found->second, value);
    return fmt::format("lacks the label {}={}", key, value);
  }
  if (requirements.cpus > capacity.cpus) {
    return fmt::format("has {} of the {} cpus that a task needs", capacity.cpus, requirements.cpus);
  }
  if (requirements.gpus > capacity.gpus) {
    return capacity.gpus == 0
               ? "sells no GPU"
               : fmt::format("has {} of the {} GPUs that a task needs", capacity.gpus, requirements.gpus);
  }
  if (requirements.memory > capacity.memory) {
    return fmt::format("has {} of the {} of memory that a task needs", format_size(capacity.memory),
                       format_size(requirements.memory));
  }
  return {};
}

std::string format_size(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::string_view units = "BKMGTPE";
  for (; amount >= 1024; amount /= 1024) units.remove_prefix(1);
  return fmt::format("{:.{}g}{}", amount, amount < 999.5 ? 3 : 4, units.front());
}

}  // namespace souk
