#include "agents/trust/permissions.hpp"

#include <gtest/gtest.h>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/protocol/routing_protocol.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

struct Permissions : testing::Test {
  Roster roster = sim::make_roster(sim::make_members(2));
};

TEST_F(Permissions, QuestionsAboutNeedsAreAlwaysAboutTheCallersAccount) {
  const auto screened = [&](Kind receiver, auto question) {
    Envelope call = make_envelope(address_at(roster.self(), receiver), {}, question);
    EXPECT_FALSE(screen_call(roster, {"alice"}, call));
    return unpack<decltype(question)>(call.body);
  };
  const Needs bobs{.account = "bob"};
  EXPECT_EQ(screened(kinds::census, TakeCensus{bobs}).needs.value().account, "alice");
  EXPECT_EQ(screened(kinds::resource, Inquiry{1, bobs}).needs.value().account, "alice");
  EXPECT_EQ(screened(kinds::tracer, Trace{bobs}).needs.account, "alice");
  EXPECT_FALSE(screened(kinds::census, TakeCensus{}).needs);
}

TEST_F(Permissions, ALocalOrderDoesNotReachAnotherNode) {
  for (const NodeId node : roster.current()) {
    Envelope call = make_envelope(address_at(node, kinds::resource), {}, ShutDown{});
    EXPECT_EQ(screen_call(roster, {founding_account, true}, call).has_value(), node != roster.self());
  }
}

}  // namespace
}  // namespace souk::test
