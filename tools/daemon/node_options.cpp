#include "tools/daemon/node_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "platform/core/error.hpp"
#include "platform/host/gpus.hpp"
#include "platform/host/kernel_files.hpp"
#include "routing/cluster_path.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr std::size_t max_name = 63;
constexpr std::size_t max_label_bytes = 1024;
constexpr std::uint32_t max_cpus = 4096;
constexpr std::uint32_t max_local_nodes = 256;

/// Names go into topics and job ids, where / and @ are separators.
bool is_name(std::string_view text) {
  const auto is_allowed = [](char letter) {
    return letter > ' ' && letter < 0x7f && letter != '/' && letter != '@';
  };
  return !text.empty() && text.size() <= max_name && std::ranges::all_of(text, is_allowed);
}

std::string parse_name(const Setting& setting) {
  if (is_name(setting.value)) return setting.value;
  throw Error(Fault::input, fmt::format("{} needs 1 to {} ASCII characters without spaces, / or @, not '{}'",
                                        setting.origin, max_name, setting.value.substr(0, 80)));
}

std::string parse_cluster(const Setting& setting) {
  std::string path;
  for (std::string_view rest = setting.value; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    if (!part.empty())
      path +=
          (path.empty() ? "" : "/") + parse_name({{}, std::string(part), "each part of " + setting.origin});
  }
  if (!path.empty() && depth_of(path) <= max_cluster_depth) return path;
  throw Error(Fault::input, fmt::format("{} needs a path of 1 to {} names, such as eu/lab1", setting.origin,
                                        max_cluster_depth));
}

void add_label(NodeOptions& options, const Setting& setting) {
  auto [key, value] = parse_label(setting.origin, setting.value);
  if (key == name_label)
    throw Error(Fault::input, setting.origin + " cannot set the label 'name'; use --name");
  options.labels[key] = std::move(value);
  if (setting.value.size() > max_label_bytes || options.labels.size() > Summary::max_labels) {
    throw Error(Fault::input, fmt::format("{}: a node may have {} labels of up to {} bytes", setting.origin,
                                          Summary::max_labels, max_label_bytes));
  }
}

Duration parse_lease(const Setting& setting) {
  const Duration lease = parse_duration(setting.origin, setting.value);
  if (lease < 1s || lease > 24h) throw Error(Fault::input, setting.origin + " must be from 1s to 1d");
  return lease;
}

double parse_real(const Setting& setting, double least, double most, const char* wanted) {
  double number = 0;
  const char* const end = setting.value.data() + setting.value.size();
  const auto [stop, failure] = std::from_chars(setting.value.data(), end, number);
  if (failure == std::errc() && stop == end && number >= least && number <= most) return number;
  throw Error(Fault::input,
              fmt::format("{} needs {}, not '{}'", setting.origin, wanted, setting.value.substr(0, 80)));
}

std::optional<double> parse_floor_price(const Setting& setting) {
  if (setting.value == "auto") return std::nullopt;
  return parse_real(setting, 0, 1e6, "auto, or credits a core-hour from 0 to 1e6");
}

std::optional<double> parse_speed(const Setting& setting) {
  if (setting.value == "auto") return std::nullopt;
  return parse_real(setting, 0.01, 100, "auto, or a number from 0.01 to 100, where 1 is a usual core");
}

std::optional<std::vector<std::string>> parse_gpus(const Setting& setting) {
  if (setting.value == "all") return std::nullopt;
  if (setting.value == "none") return std::vector<std::string>();
  std::vector<std::string> names = split_at(setting.value, ", ");
  const bool are_distinct = std::set(names.begin(), names.end()).size() == names.size();
  if (!names.empty() && are_distinct && std::ranges::all_of(names, is_gpu_name)) return names;
  throw Error(
      Fault::input,
      fmt::format(
          "{} needs all, none, or different numbers or UUIDs from `nvidia-smi -L`, as in 0,1, not '{}'",
          setting.origin, setting.value.substr(0, 80)));
}

/// Returns false for any other option.
bool apply_host_option(NodeOptions& options, const Setting& setting) {
  const auto& [key, value, origin] = setting;
  if (key == "gpus") {
    options.gpus = parse_gpus(setting);
  } else if (key == "speed") {
    options.speed = parse_speed(setting);
  } else if (key == "priority") {
    if (value != "low" && value != "normal")
      throw Error(Fault::input, fmt::format("{} needs low or normal, not '{}'", origin, value.substr(0, 80)));
    options.low_priority = value == "low";
  } else if (key == "when-idle") {
    options.when_idle = value == "0" ? 0s : parse_duration(origin, value);
  } else if (key == "share-path" || key == "share-paths") {
    if (value.empty()) throw Error(Fault::input, origin + " needs a directory");
    options.shared_paths.insert(std::filesystem::absolute(value));
  } else {
    return false;
  }
  return true;
}

void apply(NodeOptions& options, const Setting& setting) {
  const auto& [key, value, origin] = setting;
  if (key == "name") {
    options.name = parse_name(setting);
  } else if (key == "cluster") {
    options.cluster = parse_cluster(setting);
  } else if (key == "listen") {
    options.listen = value;
  } else if (key == "join") {
    options.invitation = value;
  } else if (key == "cpus") {
    options.cpus = parse_count(origin, value, 0, max_cpus);
  } else if (key == "mem") {
    options.memory = parse_size(origin, value);
  } else if (key == "label" || key == "labels") {
    add_label(options, setting);
  } else if (key == "cache") {
    options.cache = value == "0" ? 0 : parse_size(origin, value);
  } else if (key == "lease") {
    options.lease = parse_lease(setting);
  } else if (key == "floor-price") {
    options.floor_price = parse_floor_price(setting);
  } else if (key == "only-account" || key == "only-accounts") {
    if (const std::string why = objection_to_user_name(value); !why.empty())
      throw Error(Fault::input, origin + ' ' + why);
    options.only_accounts.insert(value);
  } else if (key == "booking-share") {
    options.booking_share = parse_real(setting, 0, 1, "a number from 0 to 1");
  } else if (key == "lifetime") {
    options.lifetime = parse_span(setting);
  } else if (key == "idle-exit") {
    options.idle_exit = parse_span(setting);
  } else if (key == "nodes") {
    options.nodes = parse_count(origin, value, 1, max_local_nodes);
  } else if (!apply_host_option(options, setting) && !apply_to_gateway(options.gateway, setting)) {
    throw Error(Fault::input, origin + " is not a node option; `souk node --help` lists them");
  }
}

}  // namespace

NodeOptions interpret(const Settings& settings) {
  NodeOptions options;
  for (const Setting& setting : settings) apply(options, setting);
  check_gateway(options.gateway);
  if (options.nodes > 1 && !options.gateway.system.empty())
    throw Error(Fault::input, "a gateway is one node; --pilots, not --nodes, says how many it starts");
  return options;
}

Settings settings_of(const NodeOptions& options) {
  Settings settings;
  const auto add = [&](const std::string& key, std::string value) {
    settings.push_back({key, std::move(value), "--" + key});
  };
  if (options.nodes > 1) add("nodes", std::to_string(options.nodes));
  if (options.name) add("name", *options.name);
  if (options.cluster) add("cluster", *options.cluster);
  if (!options.listen.empty()) add("listen", options.listen);
  if (options.cpus) add("cpus", std::to_string(*options.cpus));
  if (options.memory) add("mem", fmt::format("{}B", *options.memory));
  if (options.cache) add("cache", *options.cache == 0 ? "0" : fmt::format("{}B", *options.cache));
  if (options.lease != NodeOptions().lease) add("lease", fmt::format("{}s", in_seconds(options.lease)));
  for (const auto& [key, value] : options.labels) add("label", fmt::format("{}={}", key, value));
  if (options.floor_price != 0.0)
    add("floor-price", options.floor_price ? fmt::format("{}", *options.floor_price) : "auto");
  for (const std::string& account : options.only_accounts) add("only-account", account);
  if (options.speed) add("speed", fmt::format("{}", *options.speed));
  if (options.gpus)
    add("gpus", options.gpus->empty() ? "none" : fmt::to_string(fmt::join(*options.gpus, ",")));
  if (options.low_priority) add("priority", *options.low_priority ? "low" : "normal");
  if (options.when_idle > 0s) add("when-idle", fmt::format("{}s", in_seconds(options.when_idle)));
  for (const std::string& path : options.shared_paths) add("share-path", path);
  if (options.booking_share != NodeOptions().booking_share)
    add("booking-share", fmt::format("{}", options.booking_share));
  if (options.lifetime > 0s) add("lifetime", fmt::format("{}s", in_seconds(options.lifetime)));
  if (options.idle_exit > 0s) add("idle-exit", fmt::format("{}s", in_seconds(options.idle_exit)));
  for (Setting& setting : gateway_settings(options.gateway)) settings.push_back(std::move(setting));
  return settings;
}

}  // namespace souk
