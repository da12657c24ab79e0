// One job as a client sees it, wherever its home is or moves to.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "tools/client/connection.hpp"

namespace souk {

/// 42 where it was submitted, and 42@NODE elsewhere.
std::string job_label(Connection& connection, const JobId& job);

class JobHandle {
 public:
  JobHandle(Connection& connection, const JobId& job) : connection_(&connection), address_{job.origin, job} {}
  /// From 42, 42@NODE or "last". Throws Error.
  static JobHandle named(Connection& connection, const std::string& text);
  /// Returns once the job is on disk.
  static JobHandle submit(Connection& connection, const Submit& submission);

  const JobId& id() const { return address_.agent; }
  NodeId home() const { return address_.node; }
  Connection& connection() const { return *connection_; }
  std::string label() const { return job_label(*connection_, id()); }

  /// From now on, questions wait for a home that cannot be reached. `on_outage` is told once for each outage.
  void persist(std::function<void(const std::string&)> on_outage) { on_outage_ = std::move(on_outage); }

  /// For a question that may be asked twice, and that the job may hold back for `patience`.
  /// Nothing if there is no such job.
  template <class Answer, class Question>
  std::optional<Answer> ask_if_there(const Question& question, Duration patience = {}) {
    const Envelope answer = reach(make_envelope({}, {}, question), patience);
    return answer.holds<Undeliverable>() ? std::nullopt : std::optional(open_answer<Answer>(answer));
  }
  template <class Answer, class Question>
  Answer ask(const Question& question, Duration patience = {}) {
    std::optional<Answer> answer = ask_if_there<Answer>(question, patience);
    if (!answer) throw no_such_job();
    return std::move(*answer);
  }
  /// For an order that must not be repeated.
  template <class Answer, class Order>
  Answer order(const Order& order) {
    status();
    return connection_->ask<Answer>(address_, order);
  }

  /// With patience, the answer comes as soon as the job has ended.
  JobStatus status(Duration patience = {}) { return ask<JobStatus>(AskStatus{patience}, patience); }

 private:
  /// A job is gone if its home has been removed and every node that is left says that it is not there.
  enum class Whereabouts { found, unknown, gone };

  Envelope reach(Envelope question, Duration patience);
  Whereabouts locate(std::vector<NodeId>& lost);
  std::string describe_outage(NodeId asked, const std::vector<NodeId>& lost) const;
  Error no_such_job() const;

  Connection* connection_;
  Address address_;
  std::function<void(const std::string&)> on_outage_;
};

}  // namespace souk
