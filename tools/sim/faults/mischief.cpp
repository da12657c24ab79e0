#include "tools/sim/faults/mischief.hpp"

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"

namespace souk::sim {
namespace {

constexpr Duration usual_commit_delay = 1ms;

Duration draw_length(Random& random) {
  return random.chance(0.4) ? random.between(0s, 2s) : random.between(2s, 16s);
}

}  // namespace

Mischief::Mischief(Site& site, WorldTime until) : site_(site) {
  Random& random = site.random();
  std::vector<Fault> faults{
      &Mischief::crash,   &Mischief::stop_in_order, &Mischief::isolate,         &Mischief::cut_one_way,
      &Mischief::stall,   &Mischief::spoil_packets, &Mischief::slow_disk,       &Mischief::fill_disk,
      &Mischief::drain,   &Mischief::kill_keepers,  &Mischief::set_clock_ahead, &Mischief::crash,
      &Mischief::isolate, &Mischief::drain};
  std::erase_if(faults, [&](Fault /*any*/) { return random.chance(0.55); });
  for (std::uint64_t left = faults.empty() ? 0 : random.below(25); left > 0; --left) {
    const Fault fault = random.pick(faults);
    later(random.between(0s, until),
          [this, fault] { (this->*fault)(site_.any_host(), draw_length(site_.random())); });
  }
}

void Mischief::later(Duration delay, const World::Action& action) {
  site_.world().after(delay, [this, action] {
    if (!is_healed_) action();
  });
}

void Mischief::announce(const char* fault, VirtualHost& host, Duration length) {
  site_.world().tally(fault);
  site_.narrate("{}: {}, for {:.3f} s", fault, site_.node(host.id()).name, in_seconds(length));
}

void Mischief::lie_in_wait() {
  Random& random = site_.random();
  if (random.chance(0.25))
    crash_at_event_ = site_.world().events_run() + random.below(random.chance(0.5) ? 15 : 150);
}

void Mischief::between_events() {
  if (is_healed_ || !crash_at_event_ || site_.world().events_run() < *crash_at_event_) return;
  crash_at_event_.reset();
  crash(site_.any_host(), draw_length(site_.random()));
}

void Mischief::crash(VirtualHost& host, Duration length) {
  if (!host.is_up()) return;
  announce("crash", host, length);
  host.crash();
  later(length, [this, &host] {
    site_.narrate("{} boots", site_.node(host.id()).name);
    host.boot();
    lie_in_wait();
  });
}

void Mischief::stop_in_order(VirtualHost& host, Duration length) {
  if (!host.is_up()) return;
  announce("orderly stop", host, length);
  host.client().call(address_at(host.id(), kinds::resource), ShutDown{});
  finish_stopping(host, host.incarnation(), length);
}

void Mischief::finish_stopping(VirtualHost& host, Incarnation incarnation, Duration length) {
  site_.world().after(50ms, [this, &host, incarnation, length] {
    if (!host.is_up() || host.incarnation() != incarnation) return;
    if (!site_.node(host.id()).is_vacant()) return finish_stopping(host, incarnation, length);
    if (!is_healed_) return crash(host, length);
    host.restart();
  });
}

void Mischief::isolate(VirtualHost& host, Duration length) {
  announce("isolation", host, length);
  site_.network().isolate(host.id());
  later(length, [this, &host] { site_.network().reconnect(host.id()); });
}

void Mischief::cut_one_way(VirtualHost& host, Duration length) {
  announce("one-way partition", host, length);
  const bool outwards = site_.random().chance(0.5);
  for (VirtualHost& other : site_.hosts()) {
    if (site_.random().chance(0.3)) continue;
    const std::pair link = outwards ? std::pair(host.id(), other.id()) : std::pair(other.id(), host.id());
    site_.network().cut(link.first, link.second);
    later(length, [this, link] { site_.network().mend(link.first, link.second); });
  }
}

void Mischief::spoil_packets(VirtualHost& host, Duration length) {
  announce("loss, repeats and reordering", host, length);
  Random& random = site_.random();
  site_.network().faults = {0.4 * random.fraction(), 0.3 * random.fraction(),
                            random.between(0s, random.chance(0.3) ? 8s : 50ms)};
  later(length, [this] { site_.network().faults = {}; });
}

void Mischief::stall(VirtualHost& host, Duration length) {
  announce("stall", host, length);
  host.stall(length);
}

void Mischief::slow_disk(VirtualHost& host, Duration length) {
  announce("slow disk", host, length);
  host.disk().commit_delay = site_.random().between(20ms, 4s);
  later(length, [&host] { host.disk().commit_delay = usual_commit_delay; });
}

void Mischief::fill_disk(VirtualHost& host, Duration length) {
  announce("full disk", host, length);
  host.disk().room = site_.random().chance(0.7) ? VirtualDisk::Room::reserve_only : VirtualDisk::Room::none;
  later(length, [&host] { host.disk().room = VirtualDisk::Room::plenty; });
}

void Mischief::kill_keepers(VirtualHost& host, Duration /*length*/) {
  if (!host.is_up()) return;
  announce("keepers killed", host, 0s);
  host.processes().fail_all();
}

void Mischief::set_clock_ahead(VirtualHost& host, Duration length) {
  announce("wall clock a month ahead", host, length);
  host.clock().set_wall_ahead(30 * 24h);
  later(length, [&host] { host.clock().set_wall_ahead(0s); });
}

void Mischief::drain(VirtualHost& host, Duration length) {
  announce("drain", host, length);
  host.client().call(address_at(host.id(), kinds::resource), SetDrain{true, site_.random().chance(0.3)});
  lie_in_wait();
  later(length, [&host] { host.client().call(address_at(host.id(), kinds::resource), SetDrain{}); });
}

/// Again and again until it is on disk, since a node that is stopping may not live to store it.
void Mischief::resume(VirtualHost& host) {
  const auto agreed = std::make_shared<bool>();
  host.client().call(address_at(host.id(), kinds::resource), SetDrain{},
                     [agreed](const Envelope&) { *agreed = true; });
  site_.world().after(1s, [this, &host, agreed] {
    if (!*agreed) resume(host);
  });
}

void Mischief::heal() {
  site_.narrate("all is healed");
  is_healed_ = true;
  site_.network().heal();
  site_.network().faults = {};
  for (VirtualHost& host : site_.hosts()) {
    host.disk().commit_delay = usual_commit_delay;
    host.disk().room = VirtualDisk::Room::plenty;
    host.boot();
    resume(host);
  }
}

}  // namespace souk::sim
