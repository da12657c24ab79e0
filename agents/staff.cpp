#include "agents/staff.hpp"

#include "agents/bank/bank_agent.hpp"
#include "agents/bank/teller_agent.hpp"
#include "agents/booking/booking_agent.hpp"
#include "agents/census/census_agent.hpp"
#include "agents/census/ticker_agent.hpp"
#include "agents/census/tracer_agent.hpp"
#include "agents/census/witness_agent.hpp"
#include "agents/desk/desk_agent.hpp"
#include "agents/guest/guest_host.hpp"
#include "agents/guest/service_directory.hpp"
#include "agents/planning/broker_agent.hpp"
#include "agents/planning/historian_agent.hpp"
#include "agents/request/request_agent.hpp"
#include "agents/resource/resource_agent.hpp"
#include "agents/router/cluster_agent.hpp"
#include "agents/router/router_agent.hpp"
#include "agents/task/task_agent.hpp"
#include "platform/membership/membership_agent.hpp"

namespace souk {

Staff staff_node(Container& container, Roster& roster, const NodeProfile& profile) {
  container.define(kinds::task, {Persistence::none, [](const Archive& state) {
                                   return std::make_shared<TaskAgent>(unarchive<Grant>(state));
                                 }});
  container.define(kinds::request, {Persistence::durable, [](const Archive& state) {
                                      return std::make_shared<RequestAgent>(unarchive<JobState>(state));
                                    }});
  container.define(kinds::bank, {Persistence::durable, [](const Archive& state) {
                                   return std::make_shared<BankAgent>(unarchive<BankState>(state));
                                 }});
  container.define(kinds::router, {Persistence::summoned,
                                   [](const Archive& /*none*/) { return std::make_shared<RouterAgent>(); }});
  container.define(kinds::guest_host, {Persistence::summoned, [](const Archive& /*none*/) {
                                         return std::make_shared<GuestHost>();
                                       }});
  container.define(kinds::service_directory, {Persistence::summoned, [](const Archive& /*none*/) {
                                                return std::make_shared<ServiceDirectory>();
                                              }});
  auto resource = std::make_shared<ResourceAgent>(profile);
  container.station(kinds::membership, std::make_shared<MembershipAgent>(roster));
  container.station(kinds::resource, resource);
  container.station(kinds::cluster, std::make_shared<ClusterAgent>(profile.fan_out));
  container.station(kinds::tracer, std::make_shared<TracerAgent>());
  container.station(kinds::broker, std::make_shared<BrokerAgent>(profile.lease));
  container.station(kinds::historian, std::make_shared<HistorianAgent>());
  container.station(kinds::teller, std::make_shared<TellerAgent>());
  container.station(kinds::booking, std::make_shared<BookingAgent>());
  container.station(kinds::desk, std::make_shared<DeskAgent>());
  container.station(kinds::census, std::make_shared<CensusAgent>());
  container.station(kinds::ticker, std::make_shared<TickerAgent>());
  auto witness = std::make_shared<WitnessAgent>();
  container.station(kinds::witness, witness);
  container.set_onlooker([witness](const Envelope& envelope) { witness->observe(envelope); });
  return {[resource] { return resource->is_vacant(); }, [resource] { return resource->has_left(); }};
}

}  // namespace souk
