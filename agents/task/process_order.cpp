#include "agents/task/process_order.hpp"

#include <algorithm>

namespace souk {

StartProcess process_order(const Context& context, const Recipe& recipe, std::uint64_t run) {
  StartProcess order{.run = run,
                     .environment = recipe.environment,
                     .directory = recipe.needs.directory ? recipe.needs.directory->path : "",
                     .umask = recipe.umask,
                     .limits = recipe.limits,
                     .discard = recipe.discard,
                     .persona = persona_of(context.roster(), recipe.needs.account),
                     .paths = recipe.needs.paths,
                     .gpus = recipe.needs.requirements.gpus};
  const std::string cpus = std::to_string(recipe.needs.requirements.cpus);
  std::vector<Bytes>& environment = order.environment;
  if (std::ranges::none_of(environment,
                           [](const Bytes& entry) { return entry.starts_with("OMP_NUM_THREADS="); })) {
    environment.push_back("OMP_NUM_THREADS=" + cpus);
  }
  environment.push_back("SOUK_JOB=" + std::to_string(context.self().agent.serial));
  environment.push_back("SOUK_NODE=" + context.roster().own().name);
  environment.push_back("SOUK_CPUS=" + cpus);
  return order;
}

}  // namespace souk
