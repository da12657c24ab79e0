// What a gateway needs of a batch system, and the two that it knows.
#pragma once

#include <charconv>
#include <memory>

#include "agents/protocol/gateway_protocol.hpp"
#include "tools/daemon/batch/batch_command.hpp"

namespace souk {

/// A user's own option for the pilots' jobs. Some have no value.
struct BatchOption {
  std::string key;
  std::optional<std::string> value;
  bool operator==(const BatchOption&) const = default;
};

/// What each pilot's job asks for.
struct BatchTerms {
  /// Without memory, it gets the batch system's default.
  Capacity capacity;
  Duration lifetime{};
  std::vector<BatchOption> options;
  /// A job writes NAME.log here.
  std::string directory;
};

struct ListedJob {
  std::string id;
  std::string name;
  BatchJob job;
  /// It stays in the queue unless it is cancelled.
  bool is_live = false;
};

/// Every call blocks, and throws Error if a command fails.
class BatchSystem {
 public:
  virtual ~BatchSystem() = default;

  /// No other user can read the script. Any file that it needs is NAME.sh in the directory.
  virtual void submit(const std::string& name, const std::string& script) = 0;
  /// This user's jobs.
  virtual std::vector<ListedJob> list() = 0;
  virtual void cancel(const std::vector<std::string>& ids) = 0;
  virtual BatchSurveyed survey() = 0;
};

std::unique_ptr<BatchSystem> make_slurm(BatchTerms terms, BatchRunner run);
std::unique_ptr<BatchSystem> make_htcondor(BatchTerms terms, BatchRunner run);

/// Why the option cannot be passed on, to follow its key in a sentence. Empty if it can.
std::string objection_of_slurm(const BatchOption& option);
std::string objection_of_htcondor(const BatchOption& option);

inline constexpr const char* set_by_gateway = "is the gateway's to set; see the --pilot options";

/// Zero if the text begins with no number.
inline std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

inline std::uint64_t mebibytes_for(std::uint64_t bytes) { return (bytes + (1 << 20) - 1) >> 20; }

}  // namespace souk
