#include "tools/client/agent_job.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <filesystem>
#include <sstream>

#include "platform/content/pattern.hpp"
#include "platform/core/descriptor.hpp"
#include "platform/guest/agent_library.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/spawn.hpp"

namespace souk {
namespace {

constexpr Duration patience_with_base = 2s;

/// The shared Boost.Serialization that the library would be loaded with here; empty if there is none.
std::string boost_of(const std::string& library) {
  auto [listing, lister] = make_pipe();
  const pid_t ldd = spawn({"ldd",
                           {"ldd", std::filesystem::absolute(library)},
                           assignments_of(own_environment()),
                           {lister.get(), lister.get(), lister.get()}});
  lister.reset();
  std::istringstream lines(read_to_end(listing.get()));
  waitpid(ldd, nullptr, 0);
  // Each is like "\tNAME => PATH (ADDRESS)".
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => ");
    const std::size_t end = line.rfind(" (");
    if (line.find(boost_library_prefix) == 1 && arrow < end && end != std::string::npos)
      return std::filesystem::absolute(line.substr(arrow + 4, end - arrow - 4));
  }
  return {};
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
  for (const std::string& file : {library, boost_of(library)}) {
    if (!file.empty()) recipe.inputs.push_back(escape_pattern(file));
  }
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
