#include "tools/daemon/guest_process.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>

#include "agents/protocol/turn_protocol.hpp"
#include "platform/content/pattern.hpp"
#include "platform/guest/agent_library.hpp"
#include "platform/guest/door_service.hpp"

namespace souk {
namespace {

namespace abi = agent_abi;

/// A turn that has made this much is cut short, and so is its batch.
constexpr std::size_t full_turn_bytes = 1 << 20;
constexpr std::size_t full_turn_letters = 128;

abi::Name plain(const GuestName& name) {
  return {static_cast<std::uint64_t>(name.origin), name.job, name.task, name.clone};
}

Duration cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

class TurnTaker final : public abi::Host {
 public:
  TurnTaker(abi::Library& library, const TakeTurns& batch, const GuestTurn& turn)
      : library_(library),
        turn_(turn),
        situation_{plain(turn.name),
                   abi::text_of(batch.node),
                   turn.hops,
                   {batch.market.price, batch.market.floor, batch.market.rivals, batch.market.limit,
                    batch.market.cores}} {}

  TurnResult take(Instant until) {
    const abi::Text state = turn_.state ? abi::text_of(*turn_.state) : abi::Text();
    library_.begin_turn(*this, turn_.state ? &state : nullptr);
    // However slow a state is to load, a turn gets as long again to work.
    until = std::max(until, clock_.now() + (clock_.now() - began_));
    const auto has_time = [&] { return clock_.now() < until && !is_full(); };
    for (const GuestEvent& event : turn_.events) {
      if (is_over() || (result_.events_read > 0 && !has_time())) break;
      hand_over(event);
      ++result_.events_read;
    }
    for (bool goes_on = turn_.may_step; goes_on && !is_over(); goes_on = result_.wants_step && has_time())
      result_.wants_step = library_.step();
    library_.end_turn(!result_.exit_code);
    if (bytes_ > max_guest_bytes) {
      result_ = {};
      fail(abi::text_of("its state, mail and output passed 16 MiB"));
    }
    result_.run_time = clock_.now() - began_;
    return std::move(result_);
  }
  std::size_t bytes() const { return bytes_; }

 private:
  bool is_over() const { return result_.exit_code || result_.wishes.move; }
  bool is_full() const { return bytes_ >= full_turn_bytes || result_.letters.size() >= full_turn_letters; }

  Bytes copy(abi::Text text) {
    bytes_ += text.size + sizeof(Bytes);
    return Bytes(text.view());
  }

  void hand_over(const GuestEvent& event) {
    std::vector<abi::Text> words;
    for (const Bytes& word : event.words) words.push_back(abi::text_of(word));
    std::vector<abi::Quote> quotes;
    for (const GuestQuote& quote : event.quotes)
      quotes.push_back({abi::text_of(quote.node), quote.price, quote.cores});
    library_.handle({event.kind, plain(event.who), abi::text_of(event.topic), abi::text_of(event.body),
                     words.data(), words.size(), quotes.data(), quotes.size()});
  }

  const abi::Situation& situation() const override { return situation_; }
  void keep_state(abi::Text state) override { result_.state = copy(state); }
  void print(abi::Text text) override {
    bytes_ += text.size;
    result_.output += text.view();
  }
  void write(abi::Text path, abi::Text content) override {
    const std::vector<std::string> parts = parts_of_path(path.view());
    if (std::ranges::any_of(parts, [](const std::string& part) { return part.size() > NAME_MAX; }))
      return fail(abi::text_of("it wrote a file whose name is too long"));
    const auto [file, is_new] =
        result_.files.try_emplace(leads_outside(path.view()) ? std::string(path.view()) : join_parts(parts));
    bytes_ += content.size + (is_new ? path.size + sizeof *file : 0);
    file->second += content.view();
  }
  void finish(int status) override { result_.exit_code = result_.exit_code.value_or(status); }
  void fail(abi::Text reason) override {
    result_.exit_code = 1;
    result_.failure = reason.view();
  }
  void move_to(abi::Text node) override {
    result_.wishes.move = GuestMove{{{"name", copy(node)}}, std::numeric_limits<double>::max()};
  }
  void move_where(const abi::Text* labels, std::size_t count, double price) override {
    GuestMove& move = result_.wishes.move.emplace(GuestMove{.max_price = price});
    for (std::size_t index = 0; index + 1 < count; index += 2)
      move.labels[copy(labels[index])] = copy(labels[index + 1]);
  }
  abi::Name clone(abi::Text state) override {
    static std::mt19937_64 random{std::random_device()() ^ std::uint64_t{std::random_device()()} << 32};
    abi::Name name = situation_.self;
    name.clone = random() | 1;
    result_.clones[name.clone] = copy(state);
    return name;
  }
  void send(abi::Name to, abi::Text topic, abi::Text body) override {
    result_.letters.emplace_back(GuestName{NodeId{to.origin}, to.job, to.task, to.clone},
                                 Letter{copy(topic), copy(body)});
  }
  void wake_after(std::int64_t microseconds) override { result_.wishes.wake_after = Duration(microseconds); }
  void ask_prices() override { result_.wishes.prices = true; }
  void provide(abi::Text service) override { result_.wishes.services.push_back(copy(service)); }
  void find(abi::Text service, std::int64_t microseconds) override {
    result_.wishes.sought[copy(service)] = Duration(microseconds);
  }
  void bid(double credits_an_hour) override { result_.bid = credits_an_hour; }

  HostClock clock_;
  Instant began_ = clock_.now();
  abi::Library& library_;
  const GuestTurn& turn_;
  abi::Situation situation_;
  TurnResult result_;
  std::size_t bytes_ = 0;
};

TurnsTaken take_turns(abi::Library& library, const TakeTurns& batch) {
  static Duration used = cpu_time();
  const HostClock clock;
  const Instant until = clock.now() + turn_slice;
  TurnsTaken taken;
  std::size_t bytes = 0;
  for (const GuestTurn& turn : batch.turns) {
    TurnTaker taker(library, batch, turn);
    taken.results.push_back(taker.take(until));
    const Duration before = std::exchange(used, cpu_time());
    taken.results.back().cpu_time = used - before;
    bytes += taker.bytes();
    if (clock.now() >= until || bytes >= full_turn_bytes) break;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  taken.max_rss = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  return taken;
}

void serve(const std::string& path) {
  prctl(PR_SET_NAME, "souk-guest");
  // States would otherwise get fresh pages at each turn.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  Descriptor door = enter_door();
  abi::Library& library = load_agent_library(path);
  Poller poller;
  bool node_is_gone = false;
  std::optional<Channel> channel;
  const auto answer = [&](const TurnsTaken& taken) { channel->send({TurnsTaken::type, pack(taken)}); };
  channel.emplace(
      std::move(door), poller,
      [&](const Frame& frame) { answer(take_turns(library, unpack<TakeTurns>(frame.body))); },
      [&] { node_is_gone = true; });
  for (answer({}); !node_is_gone;) poller.wait(never);
}

}  // namespace

void serve_if_guest_process(int count, char** words) try {
  if (count != 3 || std::string_view(words[1]) != guest_process_flag) return;
  serve(words[2]);
  std::_Exit(0);
} catch (const Error& error) {
  std::fputs(error.what(), stderr);
  std::_Exit(1);
}

}  // namespace souk
