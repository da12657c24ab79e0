// Opens archives of the agents that travel. The checksum is made to fit, so that the decoder is reached.
#include "platform/codec/archive.hpp"
#include "platform/codec/digest.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/sample_states.hpp"

namespace souk::fuzz {
namespace {

template <class AgentState>
bool check_archive(std::string_view input) {
  const Archive given{AgentState::state_version, digest(input), Bytes(input)};
  const auto state = unless_refused<DecodeError>([&] { return unarchive<AgentState>(given); });
  if (!state) return false;
  require(pack(unarchive<AgentState>(archive(*state))) == pack(*state), "a state survives a round trip");
  return true;
}

}  // namespace

std::vector<Target> state_targets() {
  return {{"grants", check_archive<Grant>, {archive(Grant{}).bytes, archive(test::sample_grant()).bytes}},
          {"job_states",
           check_archive<JobState>,
           {archive(JobState{}).bytes, archive(test::sample_job_state()).bytes}}};
}

}  // namespace souk::fuzz
