#include "agents/request/flow.hpp"

#include <fmt/format.h>

namespace souk {
namespace {

constexpr Duration survey_interval = 500ms;

planning::TaskIndex vertex_of(TaskIndex task) { return static_cast<planning::TaskIndex>(task); }

std::vector<std::uint32_t> kinds_of_steps(const Steps& steps, const planning::Dag& dag) {
  std::vector<std::uint32_t> kinds;
  for (const Step& step : steps.all()) kinds.push_back(dag.tasks[step.first].kind);
  return kinds;
}

}  // namespace

FlowGraph Flow::describe(const Context& context, const Parts& parts,
                         const std::vector<Prediction>& predictions) {
  const Records records = context.records();
  const std::map<TaskIndex, RangeSet> reads = Steps::reads_in(records);
  const auto lines = parts.steps.lines_of(records, RangeSet({0, parts.state.total}));
  FlowGraph graph = make_flow_graph({parts.steps, reads, lines, parts.files.inputs(), predictions});
  for (const auto& [producer, files] : graph.made) {
    const auto record =
        parts.state.done == 0 ? std::nullopt : records.get<ResultRecord>(job_tables::results, {producer});
    if (!record || record->result.state != State::done) continue;
    for (const planning::FileIndex file : files)
      graph.dag.files[file].bytes = size_of(graph.bundles[file].within(record->intermediates));
  }
  return graph;
}

Flow::Flow(Context& context, const Parts& parts, const std::vector<Prediction>& predictions)
    : job_(parts),
      graph_(describe(context, parts, predictions)),
      kind_of_step_(kinds_of_steps(parts.steps, graph_.dag)),
      conductor_(std::move(graph_.dag)),
      nodes_(context.node(), graph_.kinds.size()),
      intermediates_(graph_, conductor_, nodes_, parts.state.account),
      stages_(parts.state.total),
      began_at_(context.now()) {
  job_.table.read_part = [this](TaskIndex task, const Manifest& outputs) {
    return graph_.read_part(task, outputs);
  };
  resume(context);
}

void Flow::resume(Context& context) {
  const Records records = context.records();
  std::vector<TaskIndex> failed;
  records.store().for_each(keys_under(records.key(job_tables::results)), [&](const Row& row) {
    const TaskIndex task = parts_of_key(row.key).front();
    const auto record = unpack<ResultRecord>(row.value);
    const planning::NodeIndex node = nodes_.index_of(record.result.node.value_or(context.node()));
    if (!record.intermediates.empty()) job_.files.note_holder(nodes_.id_of(node));
    if (record.exporting) return;
    if (record.result.state == State::done) {
      stages_[task] = Stage::done;
      conductor_.already_done(vertex_of(task));
      for (const auto& made : intermediates_.add(task, record)) conductor_.copy_gained(made.file, node);
    } else if (record.round == job_.state.round) {
      stages_[task] = Stage::failed;
      failed.push_back(task);
    } else {
      job_.table.carry_over(context, task, record.result.attempts);
    }
  });
  const auto mark_out = [&](const RangeSet& tasks, NodeId node) {
    tasks.for_each([&](TaskIndex task) {
      stages_[task] = Stage::out;
      conductor_.already_out(vertex_of(task), nodes_.index_of(node));
    });
  };
  for (const auto& [epoch, posting] : job_.postings.all()) mark_out(posting.tasks, posting.node);
  mark_out(job_.state.held_back, context.node());
  mark_out(job_.state.exporting, context.node());
  for (const TaskIndex task : failed) fail_dependents(context, task);
}

bool Flow::receive(Context& context, const Envelope& envelope) {
  bool is_own = false;
  if (envelope.from.node != context.node()) return false;
  dispatch<Obtained>(envelope, [&](const Obtained& answer) { is_own = intermediates_.on(context, answer); });
  is_own |= dispatch<Rebalance>(envelope, [&](const Rebalance& order) { on(context, order); });
  // The bidder reads surveys too.
  dispatch<Survey>(envelope, [&](const Survey& survey) {
    if (survey.lane < graph_.kinds.size()) nodes_.take(survey);
  });
  return is_own;
}

/// The broker knows only that some node is idle, and not whether that one takes these tasks.
void Flow::on(Context& context, const Rebalance& order) {
  const TrackedPosting* posting = job_.postings.find(order.epoch);
  if (posting == nullptr || posting->tasks.empty()) return;
  const std::uint32_t kind = kind_of_step_[job_.steps.position_of(posting->tasks.lowest())];
  if (nodes_.has_offer(kind, posting->node))
    context.notify(address_of(context, *posting), Recall{order.tasks, order.vacate});
}

void Flow::take_result(Context& context, TaskIndex task, const ResultRecord& record) {
  if (record.result.state != State::done) return fail_dependents(context, task);
  const Duration took = record.result.usage.run_time;
  const NodeId node = record.result.node.value_or(context.node());
  const planning::NodeIndex index = nodes_.index_of(node);
  if (!record.intermediates.empty()) job_.files.note_holder(node);
  const std::vector<planning::FileSize> sizes = intermediates_.add(task, record);
  conductor_.done(vertex_of(task), index, in_seconds(took), sizes);
  const std::size_t step = job_.steps.position_of(task);
  const Stall* stall = nodes_.stall(node, kind_of_step_[step]);
  run_times_[step].add(from_seconds(in_seconds(took) * (stall == nullptr ? 1 : stall->place.speed)));
  Stay& stay = graph_.stays[kind_of_step_[step]];
  if (!stay.is_stated) stay.time = std::max(stay.time, from_seconds(run_times_[step].mean));
  if (!job_.steps.all()[step].keep) {
    const Member* maker = context.roster().find(node);
    if (maker != nullptr && maker->is_transient && node != context.node())
      intermediates_.bring_home(context, task);
    return;
  }
  for (const planning::FileSize& made : sizes)
    conductor_.copy_gained(made.file, nodes_.index_of(context.node()));
}

void Flow::fail_dependents(Context& context, TaskIndex failed) {
  const std::vector<planning::TaskIndex> dependents = conductor_.failed(vertex_of(failed));
  if (job_.state.cancelled) return;
  for (const TaskIndex task : dependents) {
    if (task >= stages_.size() || stages_[task] > Stage::out) continue;
    // Such a one has had its inputs from an earlier run of the task that has now failed.
    if (job_.state.exporting.contains(task)) {
      doomed_[task] = failed;
      continue;
    }
    if (stages_[task] == Stage::out) job_.postings.take_from_all(context, task);
    fail_for(context, task, failed);
  }
}

void Flow::fail_for(Context& context, TaskIndex task, TaskIndex cause) {
  stages_[task] = Stage::failed;
  const std::string name = label_of(job_.steps.job(), job_.steps.all(), cause, "").name();
  job_.table.fail_unstarted(
      context, task,
      {.reason = Reason::dependency, .detail = fmt::format("it needs {}, which failed", name)});
}

void Flow::reopen(Context& context, TaskIndex task) {
  context.tally("lost file made again");
  stages_[task] = Stage::unsent;
  job_.table.reopen(context, task);
  if (!graph_.read.contains(task)) return;
  for (const planning::FileIndex file : graph_.read.at(task)) {
    const TaskIndex source = graph_.bundles[file].producer;
    if (stages_[source] != Stage::failed) continue;
    fail_for(context, task, source);
    return fail_dependents(context, task);
  }
}

void Flow::hand_back(Context& context, TaskIndex task) {
  if (stages_[task] != Stage::out) return;
  if (const auto doom = doomed_.extract(task)) return fail_for(context, task, doom.mapped());
  stages_[task] = Stage::unsent;
  conductor_.handed_back(vertex_of(task));
}

void Flow::absorb(Context& context) {
  const Exporter::Finished results = job_.table.take_results();
  // All first, so that a failure does not overrule a success that came with it.
  for (const auto& [task, record] : results)
    stages_[task] = record.result.state == State::done ? Stage::done : Stage::failed;
  for (const auto& [task, record] : results) take_result(context, task, record);
  std::exchange(job_.state.requeued, {}).for_each([&](TaskIndex task) { hand_back(context, task); });
  for (const Postings::ShippingNews& news : job_.postings.take_shipping()) {
    for (const Inflow& inflow : news.shipping.inflows) nodes_.measured(news.node, inflow);
    news.shipping.supplied.for_each([&](TaskIndex task) { intermediates_.on_supplied(task, news.node); });
    for (const auto& [task, missing] : news.shipping.shortfalls)
      intermediates_.on_shortfall(context, task, missing, news.lease);
  }
}

/// One search for each kind of task, begun when the first such task is ready.
void Flow::shop(Context& context) {
  const Address broker = context.local(kinds::broker);
  std::map<std::uint32_t, bool> wanted{{0, false}};
  for (const auto& [kind, was_wanted] : lanes_) wanted[kind] = false;
  for (const std::uint32_t kind : conductor_.wanted_kinds()) wanted[kind] = true;
  for (const std::uint32_t kind : std::exchange(stranded_kinds_, {})) wanted[kind] = true;
  const bool is_due = context.every(survey_interval, survey_at_);
  for (const auto& [kind, has_ready] : wanted) {
    const auto [lane, is_new] = lanes_.try_emplace(kind, !has_ready);
    if (is_new && kind > 0) context.notify(broker, job_.bidder.enlistment(context, graph_.kinds[kind], kind));
    if (std::exchange(lane->second, has_ready) != has_ready || (has_ready && is_due)) {
      const std::uint64_t ready =
          std::min(conductor_.tasks_wanting(kind), job_.steps.job().max_running.value_or(~0ULL));
      context.notify(broker,
                     Shop{kind, has_ready ? std::max<std::uint64_t>(ready, 1) : 0, graph_.stays[kind]});
    }
    if (is_new || is_due) context.notify(broker, AskSurvey{kind});
  }
}

/// As with any job, tasks are taken from a silent agent only when there is somewhere else to run them.
void Flow::reclaim_the_lost(Context& context) {
  for (const Epoch epoch : job_.postings.available()) {
    TrackedPosting& posting = job_.postings.all().at(epoch);
    if (posting.tasks.empty() || !posting.is_available(context.now())) continue;
    const std::uint32_t kind = kind_of_step_[job_.steps.position_of(posting.tasks.lowest())];
    if (!posting.parked && !nodes_.has_offer(kind, posting.node)) {
      stranded_kinds_.push_back(kind);
      continue;
    }
    // An agent that has never reported lapses long before a lease is over.
    if (!posting.parked && posting.has_reported) conductor_.node_lost(nodes_.index_of(posting.node));
    job_.leases.reclaim(context, posting, posting.parked);
  }
}

void Flow::grant(Context& context, NodeId node, const RangeSet& tasks) {
  const Stall* stall = nodes_.stall(node, kind_of_step_[job_.steps.position_of(tasks.lowest())]);
  RangeSet left = tasks;
  const auto inputs_of = [&](TaskIndex task) { return intermediates_.inputs_of(task, node); };
  while (stall != nullptr && !left.empty())
    left.erase(job_.dispatcher.grant(context, stall->place, left, inputs_of));
  left.for_each([&](TaskIndex task) { hand_back(context, task); });
  // The conductor has more to hear.
  if (stall == nullptr || job_.table.has_results()) context.wake_at(context.now() + 1ms);
}

void Flow::carry_out(Context& context, const planning::Orders& orders) {
  for (const TaskIndex task : orders.reopened) {
    if (stages_[task] == Stage::done) reopen(context, task);
  }
  for (const planning::Batch& batch : orders.batches) {
    for (const TaskIndex task : batch.tasks) {
      if (stages_[task] != Stage::unsent) continue;
      stages_[task] = Stage::out;
      held_.emplace_back(nodes_.id_of(batch.node), task);
    }
  }
  std::uint64_t room = held_.size();
  if (const auto limit = job_.steps.job().max_running; limit && room > 0)
    room = std::min(room, *limit - std::min(*limit, job_.postings.tasks_held()));
  // By node and step, in the order of their first tasks.
  std::map<std::pair<NodeId, std::size_t>, std::size_t> positions;
  std::vector<std::pair<NodeId, RangeSet>> grants;
  for (; room > 0; --room, held_.pop_front()) {
    const auto [node, task] = held_.front();
    if (stages_[task] != Stage::out || job_.state.exporting.contains(task)) continue;
    const auto [position, is_new] =
        positions.try_emplace({node, job_.steps.position_of(task)}, grants.size());
    if (is_new) grants.emplace_back(node, RangeSet());
    grants[position->second].second.insert(task);
  }
  for (const auto& [node, tasks] : grants) grant(context, node, tasks);
}

void Flow::settle(Context& context, bool may_grant) {
  if (may_grant) reclaim_the_lost(context);
  absorb(context);
  if (!may_grant) return;
  nodes_.brief(conductor_, context.roster());
  if (conductor_.is_planning()) conductor_.plan();
  const planning::Orders orders = conductor_.dispatch(in_seconds(context.now() - began_at_));
  carry_out(context, orders);
  shop(context);
  if (conductor_.is_planning()) context.wake_at(context.now());
  if (orders.review_at != planning::forever)
    context.wake_at(began_at_ + from_seconds(orders.review_at) + 1us);
}

}  // namespace souk
