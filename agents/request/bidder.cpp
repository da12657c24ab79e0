#include "agents/request/bidder.hpp"

#include <cmath>

#include "market/bidding.hpp"

namespace souk {
namespace {

constexpr Duration review_interval = 1s;
constexpr Duration shortest_review_interval = 50ms;
/// Time for the first offers to come, so that the first verdict is not about one node alone.
constexpr Duration first_impression = 100ms;
constexpr Duration patience_with_bank = 500ms;
/// The bank holds enough for the job to bid its most for this long.
constexpr Duration time_covered = 120s;

bool differ_much(double left, double right) { return std::abs(left - right) > 0.05 * std::max(left, right); }

bool differ_much(const std::optional<Mandate>& left, const std::optional<Mandate>& right) {
  if (!left || !right) return left.has_value() != right.has_value();
  return differ_much(left->cores, right->cores) ||
         differ_much(left->least.credits(), right->least.credits()) ||
         differ_much(left->most.credits(), right->most.credits());
}

Mandate fixed_at(double credits_an_hour) {
  return {.least = Rate::of_credits(credits_an_hour), .most = Rate::of_credits(credits_an_hour)};
}

}  // namespace

Aim Bidder::aim(WallTime now) const {
  return {spec_.deadline ? std::optional(*spec_.deadline - now) : std::nullopt, purse_.budget_left(),
          spec_.bid};
}

Enlist Bidder::enlistment(const Context& context, const Needs& needs, std::uint32_t lane) const {
  if (purse_.budget_left() == Credits{}) return {needs, Rate{}, {}, lane};
  return {needs, spec_.bid, has_aim(spec_) ? context.self().agent : JobId{}, lane};
}

void Bidder::start_afresh(Context& context) {
  state_.expectation.reset();
  began_at_ = never;
  review_at_ = context.now();
  adopt(context, {});
  for (auto& [epoch, posting] : postings_.all()) context.send(address_of(context, posting), RollCall{});
}

bool Bidder::receive(Context& context, const Envelope& envelope) {
  const auto on_cover = [&](const Cover& cover) {
    const bool was_short = purse_.cover_left() == Credits{};
    purse_.on(context, cover);
    if (was_short) review_at_ = context.now();
  };
  const auto on_survey = [&](const Survey& survey) {
    if (!state_.finished && has_aim(spec_) && survey.lane == 0) plan(context, survey);
  };
  return envelope.from.node == context.node() &&
         (dispatch<Cover>(envelope, on_cover) || dispatch<Survey>(envelope, on_survey));
}

Bidder::Mandates Bidder::spread_fixed_bid() const {
  std::map<NodeId, Pitch> by_node;
  for (const auto& [epoch, posting] : postings_.all()) {
    if (posting.lapsed) continue;
    Pitch& pitch = by_node[posting.node];
    pitch = {pitch.tasks + posting.tasks.size(), std::max(pitch.slots, posting.slots), posting.speed,
             posting.floor, std::max(pitch.rivalry, posting.rivalry)};
  }
  std::vector<Pitch> pitches;
  pitches.reserve(by_node.size());
  for (const auto& [node, pitch] : by_node) pitches.push_back(pitch);
  Mandates mandates;
  auto entry = by_node.begin();
  for (const double bid : divide_fixed_bid(pitches, spec_.bid->credits()))
    mandates[entry++->first] = fixed_at(bid);
  return mandates;
}

void Bidder::note_rivals(TrackedPosting& posting, double rivalry) {
  if (differ_much(std::exchange(posting.rivalry, rivalry), rivalry) && spec_.bid) review_soon();
}

void Bidder::plan(Context& context, const Survey& survey) {
  std::map<NodeId, NodeView> views = survey.nodes;
  std::uint64_t started = 0;
  for (const auto& [epoch, posting] : postings_.all()) {
    const auto view = views.find(posting.node);
    if (posting.lapsed || posting.running.empty() || view == views.end()) continue;
    NodeView& node = view->second;
    const Duration progress = from_seconds(in_seconds(posting.progress) * posting.speed);
    node.progress = node.started == 0 ? progress : std::min(node.progress, progress);
    node.started += posting.running.size();
    started += posting.running.size();
  }
  const std::uint64_t unfinished = state_.total - state_.done - state_.failed - state_.exporting.size();
  JobView job{aim(context.wall()), purse_.funds(), survey.jobs_with_aims,
              state_.run_times.refine(state_.prior), unfinished - std::min(unfinished, started)};
  job.max_running = spec_.max_running.value_or(job.max_running);
  std::vector<NodeView> nodes;
  nodes.reserve(views.size());
  for (const auto& [node, view] : views) nodes.push_back(view);
  if (nodes.empty()) return;
  const Strategy strategy = plan_bids(job, nodes);
  Mandates mandates;
  auto view = views.begin();
  for (const Mandate& mandate : strategy.mandates) mandates[view++->first] = mandate;
  adopt(context, std::move(mandates));
  publish(context, strategy.outlook);
}

void Bidder::publish(Context& context, const Outlook& outlook) {
  const Instant from = began_at_ + (purse_.has_heard_from_bank() ? first_impression : patience_with_bank);
  if (context.now() < from) return;
  Expectation next{outlook.verdict, std::nullopt, purse_.spent() + outlook.cost};
  if (outlook.time) next.finish = context.wall() + *outlook.time;
  const auto seconds_to = [&](const Expectation& expectation) {
    return expectation.finish ? in_seconds(*expectation.finish - context.wall()) : 0;
  };
  const std::optional<Expectation>& last = state_.expectation;
  if (last && last->verdict == next.verdict && !differ_much(seconds_to(*last), seconds_to(next)) &&
      !differ_much(last->cost.whole(), next.cost.whole())) {
    return;
  }
  state_.expectation = next;
  context.save();
}

void Bidder::adopt(Context& context, Mandates mandates) {
  mandates_ = std::move(mandates);
  double rate = 0;
  for (const auto& [node, mandate] : mandates_) rate += mandate.most.credits();
  const Duration time_left = spec_.deadline ? *spec_.deadline - context.wall() : time_covered;
  const double hours = in_seconds(std::clamp<Duration>(time_left, 5s, time_covered)) / 3600;
  Credits hold = Credits::of(std::min(rate * hours, Credits::most));
  if (has_aim(spec_) || rate > 0) hold = std::max(hold, Credits{1});
  purse_.wish_for(std::min(hold, purse_.budget_left().value_or(hold)));
  for (auto& [epoch, posting] : postings_.all()) {
    if (!posting.has_current_terms || posting.lapsed ||
        !differ_much(posting.mandate, mandate_on(posting.node, context.now())))
      continue;
    posting.has_current_terms = false;
    context.notify(address_of(context, posting), RollCall{});
  }
}

std::optional<Mandate> Bidder::mandate_on(NodeId node, Instant now) const {
  if (purse_.budget_left() == Credits{} || spec_.bid == Rate{}) return fixed_at(0);
  const auto found = mandates_.find(node);
  const bool is_covered = purse_.cover_left() > Credits{} || purse_.is_on_trust(now);
  return found != mandates_.end() && is_covered ? std::optional(found->second) : std::nullopt;
}

void Bidder::review_soon() { review_at_ = std::min(review_at_, reviewed_at_ + shortest_review_interval); }

Terms Bidder::terms_for(Context& context, TrackedPosting& posting) {
  if (!spec_.bid && !has_aim(spec_)) return {};
  if (!posting.has_current_terms) review_soon();
  if (spec_.bid && !mandates_.contains(posting.node)) adopt(context, spread_fixed_bid());
  const auto agents = static_cast<std::int64_t>(postings_.all().size());
  const auto share_of = [&](Credits left) { return Credits{(left.micro + agents - 1) / agents}; };
  Terms terms{mandate_on(posting.node, context.now())};
  if (const auto left = purse_.budget_left()) terms.budget = posting.billed.total() + share_of(*left);
  if (purse_.cover_left() > Credits{})
    terms.cover = posting.billed.at_own_bid + share_of(purse_.cover_left());
  posting.has_current_terms = true;
  posting.mandate = terms.mandate;
  return terms;
}

void Bidder::settle(Context& context) {
  const bool has_bids_out = spec_.bid && !(postings_.all().empty() && mandates_.empty());
  if (!has_bids_out && !has_aim(spec_)) return;
  const Instant now = context.now();
  // A task that starts or ends changes what there is to win.
  const std::pair tasks(state_.running, state_.done + state_.failed);
  if (has_aim(spec_) && std::exchange(tasks_seen_, tasks) != tasks) review_soon();
  if (!state_.expectation) began_at_ = std::min(began_at_, now);
  if (state_.expectation) began_at_ = std::min(began_at_, now - patience_with_bank);
  if (now >= review_at_) {
    reviewed_at_ = now;
    review_at_ =
        now + (has_aim(spec_) && now < began_at_ + review_interval ? first_impression : review_interval);
    adopt(context, spec_.bid ? spread_fixed_bid() : mandates_);
    if (has_aim(spec_)) context.notify(context.local(kinds::broker), AskSurvey{});
  }
  context.wake_at(review_at_);
}

}  // namespace souk
