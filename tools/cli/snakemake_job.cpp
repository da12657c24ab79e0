#include "tools/cli/snakemake_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "agents/job/limits.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/client/job_options.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t max_script_bytes = 256 << 20;
constexpr std::string_view properties_marker = "\n# properties = ";
constexpr std::string_view own_resource_prefix = "souk_";
/// A job is a Snakemake process as well as the rule's command.
constexpr std::uint64_t least_megabytes = 256;

/// The script is not passed as an argument, since it holds the values of the workflow's `envvars`. NFS may
/// take a minute to show it to the node.
constexpr const char* await_and_run =
    R"(for second in $(seq 60); do [ -e "$0" ] || sleep 1; done; exec "$0")";

/// Python writes NaN and Infinity, which are not JSON, so the users' own `params` are cut out unread.
std::string without_params(std::string line) {
  // Within a string a quote has a backslash before it, so these can only be keys.
  const std::size_t start = line.find(R"(}, "params": {)");
  const std::size_t end = line.rfind(R"(}, "log": [)");
  return start < end && end != std::string::npos ? line.erase(start, end - start) : line;
}

Json properties_in(const std::string& script) {
  const Bytes text = read_user_file(script, max_script_bytes);
  if (const std::size_t marker = text.find(properties_marker); marker != Bytes::npos) {
    const std::size_t start = marker + properties_marker.size();
    Json properties =
        Json::parse(without_params(text.substr(start, text.find('\n', start) - start)), nullptr, false);
    if (properties.is_object()) return properties;
  }
  throw Error(
      Fault::input,
      script + " is not a Snakemake job script; a --jobscript needs the line # properties = {properties}");
}

std::string plain_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump(value);
}

/// The rule or group, and its wildcards.
std::string job_name_in(const Json& properties) {
  std::string name = plain_text(properties.value("rule", properties.value("groupid", Json("snakemake"))));
  const Json wildcards = properties.value("wildcards", Json::object());
  for (const auto& wildcard : wildcards.items())
    name += fmt::format(" {}={}", wildcard.key(), plain_text(wildcard.value()));
  return name.substr(0, limits::name_bytes);
}

/// The first of these that has been declared, rounded up; 0 for none.
std::uint64_t amount_in(const Json& resources, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const Json value = resources.value(name, Json());
    if (value.is_null() || value == "<TBD>") continue;
    if (!value.is_number() || value < 0 || value > 1e12)
      throw Error(Fault::input, fmt::format("{} needs a number from 0 to 1e12, not {}", name, dump(value)));
    return static_cast<std::uint64_t>(std::ceil(value.get<double>()));
  }
  return 0;
}

/// The resource souk_needs_path stands for --needs-path, and so on.
void apply_own_resource(const std::string& resource, const Json& value, Arguments& arguments) {
  std::string name = resource.substr(own_resource_prefix.size());
  std::ranges::replace(name, '_', '-');
  const std::vector<Option> known = job_options();
  const auto option = std::ranges::find(known, name, &Option::name);
  if (option == known.end())
    throw Error(Fault::input,
                fmt::format("resource {} names no job option; see `souk submit --help`", resource));
  if (option->value.empty() && (value.is_boolean() ? !value.get<bool>() : value == 0)) {
    arguments.options.erase(name);
  } else {
    arguments.options[name].push_back(plain_text(value));
  }
}

void apply_resources(const Json& resources, Arguments& arguments) {
  if (const std::uint64_t megabytes = amount_in(resources, {"mem_mb", "mem_mib"}))
    arguments.options["mem"] = {fmt::format("{}M", std::max(megabytes, least_megabytes))};
  if (const std::uint64_t minutes = amount_in(resources, {"runtime"}))
    arguments.options["time-limit"] = {fmt::format("{}m", minutes)};
  if (const std::uint64_t gpus = amount_in(resources, {"gpu", "gpus", "nvidia_gpu"}))
    arguments.options["gpus"] = {std::to_string(gpus)};
  for (const auto& resource : resources.items()) {
    if (resource.key().starts_with(own_resource_prefix))
      apply_own_resource(resource.key(), resource.value(), arguments);
  }
}

std::string without_placeholders(const std::string& text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '%' ? "%{%}" : std::string(1, letter);
  return escaped;
}

}  // namespace

Arguments snakemake_job(const std::string& script, Arguments defaults) {
  const Json properties = properties_in(script);
  Arguments arguments = std::move(defaults);
  arguments.operands = {"/bin/sh", "-c", await_and_run,
                        without_placeholders(std::filesystem::absolute(script))};
  arguments.options["name"] = {job_name_in(properties)};
  if (const std::uint64_t threads = amount_in(properties, {"threads"}))
    arguments.options["cpus"] = {std::to_string(threads)};
  apply_resources(properties.value("resources", Json::object()), arguments);
  return arguments;
}

}  // namespace souk
