#include "tools/client/passes.hpp"

#include "platform/files/pass.hpp"
#include "platform/process/sandbox.hpp"

namespace souk {
namespace {

void leave_passes_for(const JobSpec& spec, const std::string& account) {
  const Recipe& recipe = spec.recipe;
  if (recipe.runs_in_place() || spec.writes_files() || !recipe.outputs.empty())
    leave_pass(spec.directory.path, account);
  for (const std::string& text : recipe.needs.paths) {
    const std::filesystem::path path = std::filesystem::path(text).lexically_normal();
    const bool is_shown =
        is_in_system(path) || (recipe.runs_in_place() && lies_within(path, spec.directory.path));
    if (!is_shown) leave_pass(path, account);
  }
}

}  // namespace

void leave_passes(Connection& connection, const JobSpec& spec, const std::vector<Step>& steps) {
  const std::string account = connection.account();
  const auto is_anothers = [&](const auto& entry) {
    return !entry.second.removed && entry.second.owner != account;
  };
  if (connection.login() == nullptr && std::ranges::none_of(connection.roster().members(), is_anothers))
    return;
  leave_passes_for(spec, account);
  for (const Step& step : steps) leave_passes_for(step.spec, account);
}

}  // namespace souk
