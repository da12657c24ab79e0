#include "tools/daemon/batch/gateway_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "platform/core/error.hpp"
#include "tools/client/quantities.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {
namespace {

constexpr std::uint32_t max_pilots = 1000;
constexpr std::uint32_t max_pilot_cpus = 4096;
constexpr std::uint32_t max_pilot_gpus = 64;
constexpr std::size_t max_batch_options = 256;
constexpr std::size_t max_batch_text = 4096;

const std::string& one_line(const Setting& setting) {
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  const std::string& text = setting.value;
  if (!text.empty() && text.size() <= max_batch_text && std::ranges::none_of(text, is_control)) return text;
  throw Error(Fault::input,
              fmt::format("{} needs one line of 1 to {} bytes", setting.origin, max_batch_text));
}

/// A later one replaces an earlier with its key, so that `souk up` does not pile them up.
void add_batch_option(std::vector<BatchOption>& options, const Setting& setting) {
  const std::string text = one_line(setting).substr(setting.value.starts_with("--") ? 2 : 0);
  const std::size_t equals = text.find('=');
  BatchOption option{text.substr(0, equals)};
  if (equals != std::string::npos) option.value = text.substr(equals + 1);
  const auto same = std::ranges::find(options, option.key, &BatchOption::key);
  (same == options.end() ? options.emplace_back() : *same) = std::move(option);
  if (options.size() > max_batch_options)
    throw Error(Fault::input,
                fmt::format("{}: a gateway may have {} of these", setting.origin, max_batch_options));
}

}  // namespace

Duration parse_span(const Setting& setting) {
  const Duration span = parse_duration(setting.origin, setting.value);
  if (span < 1s || span > 365 * 24h) throw Error(Fault::input, setting.origin + " must be from 1s to 365d");
  return span;
}

bool apply_to_gateway(GatewayOptions& options, const Setting& setting) {
  const auto& [key, value, origin] = setting;
  if (key == "gateway") {
    if (value != "slurm" && value != "htcondor")
      throw Error(Fault::input,
                  fmt::format("{} needs slurm or htcondor, not '{}'", origin, value.substr(0, 80)));
    options.system = value;
  } else if (key == "pilots") {
    options.limit = parse_count(origin, value, 1, max_pilots);
  } else if (key == "pilot-cpus") {
    options.pilot.cpus = parse_count(origin, value, 1, max_pilot_cpus);
  } else if (key == "pilot-mem") {
    options.pilot.memory = parse_size(origin, value);
  } else if (key == "pilot-gpus") {
    options.pilot.gpus = parse_count(origin, value, 0, max_pilot_gpus);
  } else if (key == "pilot-lifetime") {
    options.lifetime = parse_span(setting);
  } else if (key == "pilot-idle-exit") {
    options.idle_exit = parse_span(setting);
  } else if (key == "pilot-program") {
    options.program =
        one_line(setting).find('/') == std::string::npos ? value : std::filesystem::absolute(value).string();
  } else if (key == "pilot-dir") {
    options.directory = std::filesystem::absolute(one_line(setting));
  } else if (key == "batch-option" || key == "batch-options") {
    add_batch_option(options.options, setting);
  } else {
    return false;
  }
  return true;
}

void check_gateway(const GatewayOptions& options) {
  if (options.system.empty() && options != GatewayOptions()) {
    throw Error(Fault::input, fmt::format("{} is for a gateway; add --gateway slurm or --gateway htcondor",
                                          gateway_settings(options).front().origin));
  }
  for (const BatchOption& option : options.options) {
    const std::string why =
        options.system == "slurm" ? objection_of_slurm(option) : objection_of_htcondor(option);
    if (!why.empty())
      throw Error(Fault::input, fmt::format("--batch-option '{}' {}", option.key.substr(0, 80), why));
  }
}

std::vector<Setting> gateway_settings(const GatewayOptions& options) {
  const GatewayOptions usual;
  Settings settings;
  const auto add_if = [&](bool differs, const std::string& key, std::string value) {
    if (differs) settings.push_back({key, std::move(value), "--" + key});
  };
  add_if(!options.system.empty(), "gateway", options.system);
  add_if(options.limit != usual.limit, "pilots", std::to_string(options.limit));
  add_if(options.pilot.cpus != usual.pilot.cpus, "pilot-cpus", std::to_string(options.pilot.cpus));
  add_if(options.pilot.memory > 0, "pilot-mem", fmt::format("{}B", options.pilot.memory));
  add_if(options.pilot.gpus > 0, "pilot-gpus", std::to_string(options.pilot.gpus));
  add_if(options.lifetime != usual.lifetime, "pilot-lifetime",
         fmt::format("{}s", in_seconds(options.lifetime)));
  add_if(options.idle_exit != usual.idle_exit, "pilot-idle-exit",
         fmt::format("{}s", in_seconds(options.idle_exit)));
  add_if(!options.program.empty(), "pilot-program", options.program);
  add_if(!options.directory.empty(), "pilot-dir", options.directory);
  for (const auto& [key, value] : options.options)
    add_if(true, "batch-option", key + (value ? '=' + *value : ""));
  return settings;
}

}  // namespace souk
