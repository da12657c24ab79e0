#include "agents/resource/path_checks.hpp"

#include "agents/protocol/kinds.hpp"
#include "platform/codec/digest.hpp"

namespace souk {
namespace {

constexpr Duration patience = 2s;
constexpr Duration verdict_lifetime = 5s;
/// A marker shows in the user's directory, so a check that needs one is repeated seldom.
constexpr Duration marked_verdict_lifetime = 5min;
constexpr Duration forget_after = 10s;

}  // namespace

std::optional<std::string> PathChecks::problem(Context& context, const Needs& needs, NodeId asker) {
  const Persona persona = persona_of(context.roster(), needs.account);
  if (!persona.is_guest && !needs.directory && needs.paths.empty()) return "";
  CheckPaths request{.directory = needs.directory, .paths = needs.paths, .persona = persona};
  request.token = digest(pack(request));
  Check& check = checks_[request.token];
  if (context.now() >= check.repeat_at) {
    check = {request, needs.witness.value_or(asker), std::move(check.problem),
             {},      context.now() + patience,      check.trust};
    context.notify(context.local(kinds::files), request);
  }
  return check.problem;
}

bool PathChecks::receive(Context& context, const Envelope& envelope) {
  return dispatch<PathsChecked, AskForMarker, MarkerPlanted>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

void PathChecks::on(Context& context, const Address& /*from*/, const PathsChecked& answer) {
  const auto found = checks_.find(answer.token);
  if (found == checks_.end()) return;
  Check& check = found->second;
  if (answer.needs_marker && check.request.directory) {
    check.doubt = answer.problem;
    context.notify(address_at(check.witness, kinds::resource),
                   AskForMarker{{answer.token, *check.request.directory, check.request.persona}});
    return;
  }
  check.problem = answer.problem;
  // A marker may be missed because word of it came late, so a miss is believed only as it repeats.
  check.trust =
      std::min(answer.problem.empty() ? marked_verdict_lifetime : 2 * check.trust, marked_verdict_lifetime);
  check.repeat_at = context.now() + (check.doubt.empty() ? verdict_lifetime : check.trust);
  if (answer.problem.empty()) check.trust = Check().trust;
}

void PathChecks::on(Context& context, const Address& from, const AskForMarker& question) {
  PlantMarker request = question.request;
  // The asker's owner may be a guest here.
  request.persona = persona_of(context.roster(), request.persona.account);
  if (!askers_.contains(request.token)) context.notify(context.local(kinds::files), request);
  askers_.emplace(request.token, from);
}

void PathChecks::on(Context& context, const Address& from, const MarkerPlanted& answer) {
  if (from.agent.kind == kinds::files) {
    while (const auto asker = askers_.extract(answer.token)) context.notify(asker.mapped(), answer);
    return;
  }
  const auto found = checks_.find(answer.token);
  if (found == checks_.end() || found->second.doubt.empty()) return;
  Check& check = found->second;
  if (answer.marker.empty()) {
    // A witness that cannot help now takes nothing from what an earlier one proved.
    if (!check.problem) check.problem = check.doubt;
    check.repeat_at = context.now() + verdict_lifetime;
    return;
  }
  check.request.marker = answer.marker;
  context.notify(context.local(kinds::files), check.request);
}

void PathChecks::expire(Instant now) {
  std::erase_if(checks_, [&](const auto& entry) { return entry.second.repeat_at + forget_after < now; });
}

}  // namespace souk
