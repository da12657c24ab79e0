#include "agents/request/job_files.hpp"
#include "agents/protocol/node_protocol.hpp"

namespace souk {
namespace {

constexpr Duration gathering_gap = 2s;
constexpr ScanLimit output_page{.rows = 4096, .bytes = 1 << 20};
/// So that each question fits a packet.
constexpr std::size_t blobs_at_once = 50'000;

bool awaits_client(const ResultRecord& record) {
  return record.result.state == State::done && !record.exporting && !record.is_delivered;
}

}  // namespace

void JobFiles::store(Context& context, Manifest inputs) {
  inputs_ = std::move(inputs);
  input_blobs_ = blobs_of(inputs_);
  if (!inputs_.empty()) context.put(job_tables::inputs, {}, inputs_);
  if (!steps_.stages_out()) return;
  is_checking_directory_ = true;
  context.notify(context.local(kinds::files),
                 CheckPaths{.directory = steps_.job().directory,
                            .persona = persona_of(context.roster(), state_.account)});
}

void JobFiles::load(const Records& records) {
  inputs_ = records.get<Manifest>(job_tables::inputs, {}).value_or(Manifest{});
  input_blobs_ = blobs_of(inputs_);
}

std::vector<Blob> JobFiles::blobs_to_move(const Records& records) const {
  std::vector<Blob> blobs = state_.done < state_.total ? input_blobs_ : std::vector<Blob>();
  if (!steps_.stages_out() || state_.delivers) return blobs;
  records.for_each<ResultRecord>(job_tables::results, [&](const ResultRecord& record) {
    if (!awaits_client(record)) return;
    for (const Blob& blob : blobs_of(record.files)) blobs.push_back(blob);
  });
  return blobs;
}

void JobFiles::gather(Context& context) {
  Sourced wanted{state_.former_home ? blobs_to_move(context.records()) : input_blobs_};
  if (wanted.blobs.empty()) return leave_former_home(context);
  if (state_.former_home) wanted.holders = {*state_.former_home};
  is_obtaining_ = true;
  context.notify(context.local(kinds::content),
                 Obtain{gathering_token, state_.account, {std::move(wanted)}, Pin{context.self().agent}});
}

void JobFiles::leave_former_home(Context& context) {
  if (!state_.former_home) return;
  const NodeId former = *std::exchange(state_.former_home, std::nullopt);
  if (!inputs_.empty() || steps_.stages_out())
    context.send(address_at(former, kinds::content), ReleasePins{context.self().agent});
  context.save();
}

std::size_t JobFiles::send_ahead(Context& context, NodeId next_home) const {
  const std::vector<Blob> blobs = blobs_to_move(context.records());
  std::size_t questions = 0;
  for (std::size_t first = 0; first < blobs.size(); first += blobs_at_once, ++questions) {
    const std::span some = std::span(blobs).subspan(first, std::min(blobs_at_once, blobs.size() - first));
    context.send(address_at(next_home, kinds::content),
                 Obtain{moving_token,
                        state_.account,
                        {{{some.begin(), some.end()}, {context.node()}}},
                        Pin{context.self().agent, output_pin_lifetime}});
  }
  return questions;
}

void JobFiles::on(Context& context, const Obtained& answer) {
  if (!std::exchange(is_obtaining_, false)) return;
  has_tried_ = true;
  const Supply& supply = answer.supply;
  problem_ =
      supply.missing.empty() ? supply.problem : "an input has not arrived at the job's home; submit it again";
  if (!state_.former_home) return;
  const bool may_yet_come =
      !supply.problem.empty() ||
      std::ranges::any_of(supply.missing, [](const Shortfall& lack) { return !lack.silent.empty(); });
  if (!may_yet_come || context.roster().is_removed(*state_.former_home)) return leave_former_home(context);
  gather_at_ = context.now() + gathering_gap;
}

bool JobFiles::receive(Context& context, const Envelope& envelope) {
  bool is_own = false;
  dispatch<Obtained>(envelope, [&](const Obtained& answer) {
    is_own = answer.token == gathering_token;
    if (is_own && envelope.from.node == context.node()) on(context, answer);
  });
  return is_own || dispatch<PathsChecked>(envelope, [&](const PathsChecked& answer) {
           if (!std::exchange(is_checking_directory_, false)) return;
           state_.delivers = answer.problem.empty();
           context.save();
         });
}

void JobFiles::settle(Context& context) {
  if (state_.former_home && context.every(fetching_notice_interval, tell_at_)) {
    context.notify(address_at(*state_.former_home, kinds::desk), StillFetching{});
    if (!is_obtaining_ && context.now() >= gather_at_) gather(context);
  }
  if (holders_.empty() || state_.finished || !context.every(output_pin_lifetime / 6, renew_at_)) return;
  for (const NodeId node : holders_)
    context.notify(address_at(node, kinds::content), RenewPins{context.self().agent});
}

OutputList JobFiles::list(const Records& records, const ListOutputs& question) const {
  OutputList answer{.delivered = state_.delivers};
  if (!steps_.stages_out()) return answer;
  const KeyRange rest{records.key(job_tables::results, {question.from}),
                      records.key(job_tables::results, {state_.total})};
  for (const Row& row : records.store().scan(rest, output_page)) {
    auto record = unpack<ResultRecord>(row.value);
    answer.next = parts_of_key(row.key).front() + 1;
    if (!awaits_client(record) && !(record.is_delivered && state_.delivers)) continue;
    std::ranges::move(record.files, std::back_inserter(answer.entries));
  }
  return answer;
}

void JobFiles::release_on_workers(Context& context) {
  for (const NodeId node : std::exchange(holders_, {})) {
    if (node != context.node())
      context.send(address_at(node, kinds::content), ReleasePins{context.self().agent});
  }
}

void JobFiles::release_at_home(Context& context) {
  leave_former_home(context);
  if (!inputs_.empty() || steps_.stages_out())
    context.send(context.local(kinds::content), ReleasePins{context.self().agent});
}

}  // namespace souk
