#include "agents/router/cluster_agent.hpp"

#include <fmt/format.h>

#include <numeric>

#include "agents/protocol/kinds.hpp"
#include "routing/cluster_path.hpp"

namespace souk {
namespace {

/// In a large grid, nodes that are between parents would swamp the named routers.
constexpr Duration time_to_find_a_parent = 4s;

}  // namespace

void ClusterAgent::start(Context& context) {
  attached_at_ = context.now();
  hierarchy_.start(context);
}

std::string ClusterAgent::remark() const {
  const std::vector<std::uint32_t> loads = hierarchy_.levels().loads();
  if (std::ranges::none_of(loads, [](std::uint32_t load) { return load > 1; })) return {};
  return fmt::format("level {}, with {} members", loads.size(),
                     fmt::join(loads.rbegin(), loads.rend(), " and "));
}

void ClusterAgent::receive(Context& context, const Envelope& envelope) {
  if (envelope.holds<Ping>() || envelope.holds<Pong>())
    scouting_.note_direct(envelope.from.node, context.now());
  if (hierarchy_.receive(context, envelope)) return;
  dispatch<Seek, Scout, Register, Registered, AskRoutingTable>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void ClusterAgent::on(Context& /*context*/, const Address& /*from*/, Register registration) {
  hierarchy_.levels().set_own(std::move(registration.summary));
}

void ClusterAgent::on(Context& /*context*/, const Address& from, const Registered& /*answer*/) {
  if (registrar_) registrar_->on_registered(from);
}

void ClusterAgent::on(Context& context, const Address& /*from*/, Scout scout) {
  scouting_.on(context, std::move(scout));
}

void ClusterAgent::on(Context& context, const Address& from, const AskRoutingTable& /*question*/) const {
  const std::vector<std::uint32_t> loads = hierarchy_.levels().loads();
  const bool has_parent = hierarchy_.uplink() != nullptr;
  RoutingTable table{hierarchy_.levels().top(),
                     std::accumulate(loads.begin(), loads.end(), has_parent ? 1U : 0U), has_parent};
  if (const Mesh* mesh = hierarchy_.mesh())
    table.entries += mesh->links().size() + mesh->atlas().routes().size();
  context.notify(from, table);
}

void ClusterAgent::on(Context& context, const Address& from, Seek seek) {
  if (from.agent.kind != kinds::cluster && from.agent.kind != kinds::router) {
    seek.buyer = hierarchy_.locator(context);
    return climb(context, 0, std::move(seek));
  }
  Levels& levels = hierarchy_.levels();
  const std::uint32_t level = std::min(seek.level.value_or(levels.top()), levels.top());
  if (level == 0) {
    if (seek.course == Seek::Course::up) return;
    context.notify(context.local(kinds::resource), seek.query);
    return scouting_.begin(context, seek);
  }
  if (auto rest = levels.at(level).pass_on(context, from.node, std::move(seek)))
    climb(context, level, std::move(*rest));
}

void ClusterAgent::climb(Context& context, std::uint32_t from_level, Seek seek) {
  if (from_level < hierarchy_.levels().top()) {
    seek.level = from_level + 1;
    context.notify(context.self(), seek);
  } else if (registrar_) {
    registrar_->pass_up(context, seek);
  } else if (const Uplink* uplink = hierarchy_.uplink()) {
    uplink->pass_up(context, std::move(seek));
  }
}

void ClusterAgent::settle(Context& context) {
  const bool has_news = hierarchy_.settle(context);
  const Instant now = context.now();
  if (hierarchy_.uplink() != nullptr && hierarchy_.uplink()->is_working(now)) {
    attached_at_ = now;
    return registrar_.reset();
  }
  if (context.roster().current().size() > 2 * fan_out_ && now < attached_at_ + time_to_find_a_parent) {
    return context.wake_at(attached_at_ + time_to_find_a_parent);
  }
  Registrar& registrar =
      registrar_ ? *registrar_ : registrar_.emplace(depth_of(context.roster().own().group));
  if (has_news) registrar.note_change();
  if (registrar.is_due(context)) registrar.renew(context, {{}, hierarchy_.levels().summary()});
}

}  // namespace souk
