#include "tools/client/agent_job.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <sstream>

#include "platform/content/pattern.hpp"
#include "platform/core/descriptor.hpp"
#include "platform/guest/agent_library.hpp"
#include "platform/process/sandbox.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/spawn.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

constexpr Duration patience_with_base = 2s;

constexpr const char* cpp_library = "libstdc++.so.6";
constexpr const char* unwinding_library = "libgcc_s.so.1";

/// The paths of the shared libraries that this one would be loaded with here, by their names.
std::map<std::string, std::string> dependencies_of(const std::string& library) {
  // This is what ldd comes down to, but that script would take longer than a thousand short tasks.
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return {};
  Environment environment = own_environment();
  environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  auto [listing, lister] = make_pipe();
  const pid_t ldd = spawn({loader.dli_fname,
                           {loader.dli_fname, fs::absolute(library)},
                           assignments_of(environment),
                           {lister.get(), lister.get(), lister.get()}});
  lister.reset();
  std::istringstream lines(read_to_end(listing.get()));
  waitpid(ldd, nullptr, 0);
  std::map<std::string, std::string> paths;
  // Each is like "\tNAME => PATH (ADDRESS)".
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => ");
    const std::size_t end = line.rfind(" (");
    if (line.starts_with('\t') && arrow < end && end != std::string::npos)
      paths[line.substr(1, arrow - 1)] = fs::absolute(line.substr(arrow + 4, end - arrow - 4));
  }
  return paths;
}

/// Whether it comes from elsewhere than the system, as from conda, and can stand in for this program's own.
bool is_private_cpp_library(const std::string& path) {
  Dl_info own{};
  if (is_in_system(path) || dladdr(dlsym(RTLD_DEFAULT, "__cxa_demangle"), &own) == 0) return false;
  return strverscmp(fs::canonical(path).filename().c_str(),
                    fs::canonical(own.dli_fname).filename().c_str()) >= 0;
}

/// A process has only one C++ library, so the guest process has to start with the agent's.
void preload(const std::string& path, Recipe& recipe) {
  recipe.inputs.push_back(escape_pattern(path));
  Environment environment = parse_environment(recipe.environment);
  environment["LD_PRELOAD"] += " ./" + fs::path(path).filename().string();
  recipe.environment = assignments_of(environment);
}

void stage_dependencies(const std::string& library, Recipe& recipe) {
  const std::map<std::string, std::string> paths = dependencies_of(library);
  const bool brings_cpp = paths.contains(cpp_library) && is_private_cpp_library(paths.at(cpp_library));
  for (const auto& [name, path] : paths) {
    if (name.starts_with(boost_library_prefix)) recipe.inputs.push_back(escape_pattern(path));
    if (brings_cpp && (name == cpp_library || name == unwinding_library) && !is_in_system(path))
      preload(path, recipe);
  }
}

}  // namespace

void make_agent(Recipe& recipe) {
  const std::string library = recipe.command.front();
  const std::string built_for = architecture_of_library(library);
  const std::string& wanted =
      recipe.needs.requirements.labels.emplace(architecture_label, built_for).first->second;
  if (wanted != built_for) {
    throw Error(Fault::input, fmt::format("--require asks for {}={}, but {} is built for {}; leave it out",
                                          architecture_label, wanted, library, built_for));
  }
  recipe.command.front() = workspace_name(library);
  recipe.command.insert(recipe.command.begin(), agent_word);
  recipe.inputs.push_back(escape_pattern(library));
  stage_dependencies(library, recipe);
  recipe.needs.directory.reset();
}

std::vector<Whereabouts> guests_of(Connection& connection, NodeId base, const JobId& job) {
  const std::optional<Envelope> answer =
      connection.exchange(make_envelope(guest_host_at(base, job), {}, ListGuests{}), patience_with_base);
  return answer ? open_answer<GuestList>(*answer).guests : std::vector<Whereabouts>();
}

void locate_agents(Connection& connection, const JobId& job, TaskList& page) {
  std::map<NodeId, std::map<std::uint64_t, Roaming>> by_base;
  for (std::size_t index = 0; index < page.tasks.size(); ++index) {
    TaskResult& task = page.tasks[index].second;
    if (!task.roaming || !task.node || task.state != State::running) continue;
    const auto [base, is_new] = by_base.try_emplace(*task.node);
    std::map<std::uint64_t, Roaming>& known = base->second;
    for (const Whereabouts& guest :
         is_new ? guests_of(connection, *task.node, job) : std::vector<Whereabouts>()) {
      if (guest.name.clone == 0) known[guest.name.task] = {guest.node, guest.hops};
    }
    // In a workflow an agent has its number within its step, which a step of one task does not show.
    const bool is_in_step = index < page.labels.size() && !page.labels[index].step.empty();
    const auto number = is_in_step ? page.labels[index].number : std::optional(page.tasks[index].first);
    if (const auto found = number ? known.find(*number) : known.begin(); found != known.end())
      task.roaming = found->second;
  }
}

}  // namespace souk
