#include "tools/daemon/batch/batch_service.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <future>

#include "platform/core/log.hpp"
#include "platform/host/allowance.hpp"
#include "tools/client/spawn.hpp"
#include "tools/daemon/batch/pilot_script.hpp"

namespace souk {
namespace {

constexpr Duration batch_command_limit = 30s;
constexpr std::size_t old_logs_kept = 20;
constexpr off_t log_tail = 4096;

}  // namespace

BatchService::BatchService(NodeOptions options, Member gateway, Poller& poller, Mailbox& mailbox)
    : options_(std::move(options)),
      gateway_(std::move(gateway)),
      prefix_(
          fmt::format("souk-{:012x}-", static_cast<std::uint64_t>(node_id_of(gateway_.contact.key)) >> 16)),
      mailbox_(mailbox),
      thread_(poller) {
  GatewayOptions& batch = options_.gateway;
  if (batch.program.empty()) batch.program = std::filesystem::read_symlink("/proc/self/exe");
  if (batch.directory.empty()) batch.directory = std::filesystem::current_path() / "pilots";
  std::error_code failure;
  std::filesystem::create_directories(batch.directory, failure);
  if (failure) {
    throw Error(Fault::input,
                fmt::format("cannot make {} for the pilots' logs: {}; choose another --pilot-dir",
                            batch.directory, failure.message()));
  }
  if (gateway_.contact.endpoints.empty())
    log_warning("pilots on other hosts cannot join without --listen 0.0.0.0:PORT");
  // With room for the node itself, so that its memory guard acts before the batch system does.
  Capacity asked = batch.pilot;
  asked.memory += headroom_in(asked.memory);
  system_ = (batch.system == "slurm" ? make_slurm : make_htcondor)(
      {asked, batch.lifetime, batch.options, batch.directory}, [this](const BatchCommand& command) {
        return run_batch_command(command, batch_command_limit, is_closing_);
      });
}

void BatchService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node) return;
  serve(envelope, &BatchService::submit);
  serve(envelope, &BatchService::tend);
  serve(envelope, &BatchService::survey);
}

void BatchService::cancel_all() {
  const auto task = std::make_shared<std::packaged_task<void()>>([this] {
    PilotsTended unread;
    tend({}, unread);
  });
  std::future<void> done = task->get_future();
  thread_.add([task] {
    (*task)();
    return ErrandThread::Sequel();
  });
  done.get();
}

template <class Order, class Answer>
void BatchService::serve(const Envelope& envelope, void (BatchService::*work)(const Order&, Answer&)) {
  if (!envelope.holds<Order>()) return;
  thread_.add([this, work, envelope, order = unpack<Order>(envelope.body)]() -> ErrandThread::Sequel {
    if (is_closing_) return {};
    Answer answer;
    try {
      (this->*work)(order, answer);
    } catch (const std::exception& error) {
      answer.error = error.what();
    }
    return [this, reply = make_envelope(envelope.from, envelope.to, answer)] { mailbox_.post(reply); };
  });
}

void BatchService::submit(const SubmitPilot& order, PilotSubmitted& answer) {
  answer.number = order.number;
  system_->submit(prefix_ + std::to_string(order.number),
                  pilot_script(options_, gateway_, order.number, order.invitation));
}

void BatchService::survey(const SurveyBatch& /*order*/, BatchSurveyed& answer) { answer = system_->survey(); }

void BatchService::tend(const TendPilots& order, PilotsTended& answer) {
  std::map<std::uint64_t, BatchJob> jobs;
  for (const std::uint64_t number : order.kept) jobs[number] = {};
  std::vector<std::string> strays;
  for (ListedJob& listed : system_->list()) {
    const std::optional<std::uint64_t> number = number_in(listed.name);
    if (!number) continue;
    const auto job = jobs.find(*number);
    if (job == jobs.end() && listed.is_live) strays.push_back(std::move(listed.id));
    if (job != jobs.end() && job->second.stage == BatchStage::ended) job->second = std::move(listed.job);
  }
  for (auto& [number, job] : jobs) {
    if (job.stage == BatchStage::ended) job.remark = obituary(number, job.remark);
  }
  answer.jobs = std::move(jobs);
  if (!strays.empty()) system_->cancel(strays);
  clear_away_files(order.kept);
}

std::optional<std::uint64_t> BatchService::number_in(std::string_view name) const {
  return name.starts_with(prefix_) ? std::optional(leading_number(name.substr(prefix_.size())))
                                   : std::nullopt;
}

std::string BatchService::obituary(std::uint64_t number, const std::string& remark) const {
  const std::string& directory = options_.gateway.directory;
  const Descriptor log(open(fmt::format("{}/{}{}.log", directory, prefix_, number).c_str(),
                            O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  lseek(log.get(), std::max<off_t>(0, lseek(log.get(), 0, SEEK_END) - log_tail), SEEK_SET);
  std::string words = log ? last_words(read_to_end(log.get()), 1)
                          : fmt::format("it left no log in {}, which compute nodes may not see", directory);
  if (words.empty()) words = "its log is empty";
  return remark.empty() ? words : fmt::format("{} ({})", words, remark);
}

void BatchService::clear_away_files(const std::set<std::uint64_t>& kept) const {
  std::map<std::uint64_t, std::filesystem::path> old_logs;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(options_.gateway.directory, ignored)) {
    const std::optional<std::uint64_t> number = number_in(entry.path().filename().string());
    if (!number || kept.contains(*number)) continue;
    if (entry.path().extension() == ".log") old_logs[*number] = entry.path();
    if (entry.path().extension() == ".sh") std::filesystem::remove(entry.path(), ignored);
  }
  while (old_logs.size() > old_logs_kept)
    std::filesystem::remove(old_logs.extract(old_logs.begin()).mapped(), ignored);
}

}  // namespace souk
