#include "tools/client/passes.hpp"

#include "platform/files/pass.hpp"
#include "platform/process/sandbox.hpp"

namespace souk {

void leave_passes(const Connection& connection, const JobSpec& spec) {
  if (connection.login() == nullptr) return;
  const std::string& account = connection.login()->account();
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

}  // namespace souk
