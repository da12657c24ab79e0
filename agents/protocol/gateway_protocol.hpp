// What a gateway's resource agent tells, and hears from, buyers, its pilots and its batch service.
#pragma once

#include <map>
#include <set>

#include "agents/protocol/batch_state.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

namespace kinds {
inline constexpr Kind batch{48};
}  // namespace kinds

inline constexpr Duration pilot_call_interval = 1s;

/// From a broker, in each interval for as long as tasks wait that pilots could run and would be paid for.
struct WantPilots {
  std::uint64_t token = 0;
  /// Enough to start them all at once.
  double cores = 0;
  /// In core-seconds, if it is known for every task.
  std::optional<double> work;
  SOUK_MESSAGE(WantPilots, token, cores, work)
};

/// From a pilot when it starts, when it gets its first task, and when it goes.
struct PilotNews {
  bool has_worked = false;
  bool has_left = false;
  /// Why it last turned tasks away.
  std::string problem;
  SOUK_MESSAGE(PilotNews, has_worked, has_left, problem)
};

/// To a pilot: drain, and then stop.
struct Leave {
  /// Also stop the tasks that cannot checkpoint.
  bool now = false;
  SOUK_MESSAGE(Leave, now)
};

// The batch service takes its orders one at a time, so each answer shows the effect of all before it.

/// Answered by PilotSubmitted.
struct SubmitPilot {
  std::uint64_t number = 0;
  std::string invitation;
  SOUK_MESSAGE(SubmitPilot, number, invitation)
};

struct PilotSubmitted {
  std::uint64_t number = 0;
  std::string error;
  SOUK_MESSAGE(PilotSubmitted, number, error)
};

/// Cancels all of the gateway's batch jobs but these. Answered by PilotsTended.
struct TendPilots {
  std::set<std::uint64_t> kept;
  SOUK_MESSAGE(TendPilots, kept)
};

enum class BatchStage : std::uint8_t { queued, running, ended };
constexpr BatchStage last_of(BatchStage /*any*/) { return BatchStage::ended; }

struct BatchJob {
  BatchStage stage = BatchStage::ended;
  /// Why it waits, or what is known of its end.
  std::string remark;
  SOUK_FIELDS(stage, remark)
};

struct PilotsTended {
  std::string error;
  /// One for each that was to be kept, unless there is an error.
  std::map<std::uint64_t, BatchJob> jobs;
  SOUK_MESSAGE(PilotsTended, error, jobs)
};

/// Answered by BatchSurveyed.
struct SurveyBatch {
  SOUK_MESSAGE(SurveyBatch)
};

struct BatchSurveyed {
  std::string error;
  std::uint32_t cores = 0;
  std::uint32_t free_cores = 0;
  /// The batch system's own estimate, if it makes one.
  std::optional<Duration> wait;
  SOUK_MESSAGE(BatchSurveyed, error, cores, free_cores, wait)
};

}  // namespace souk
