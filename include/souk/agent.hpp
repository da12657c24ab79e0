// A mobile agent: derive from souk::Agent, give the class a `serialize`, and name it in SOUK_AGENT.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <souk/context.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace souk {
inline namespace api {

/// Between any two handlers the agent may be saved and made again, so only what `serialize` lists lasts.
class Agent {
 public:
  virtual ~Agent() = default;

  virtual void on_start(Context& /*context*/, const std::vector<std::string>& /*arguments*/) {}
  /// A short piece of work. It is called after other handlers, and again for as long as it returns true.
  virtual bool step(Context& /*context*/) { return false; }

  /// After a move, whether the agent asked for it or its node had to let it go.
  virtual void on_arrival(Context& /*context*/) {}
  /// A move could not be made.
  virtual void on_stuck(Context& /*context*/, std::string_view reason) {
    throw std::runtime_error("it cannot move: " + std::string(reason));
  }
  virtual void on_cloned(Context& /*context*/, const Name& /*parent*/) {}

  virtual void on_mail(Context& /*context*/, const Mail& /*mail*/) {}
  /// Mail was for an agent that has ended, or that this account does not have.
  virtual void on_gone(Context& /*context*/, const Name& /*addressee*/) {}
  virtual void on_wake(Context& /*context*/) {}

  /// The cheapest come first.
  virtual void on_prices(Context& /*context*/, const std::vector<Quote>& /*quotes*/) {}
  /// Credits an hour, of which no more than `market.limit` are bid. With nothing, the job bids as usual.
  virtual std::optional<double> bid(const Market& /*market*/) const { return std::nullopt; }

  virtual void on_found(Context& /*context*/, std::string_view /*service*/, const Name& /*provider*/) {}
  virtual void on_missing(Context& /*context*/, std::string_view service) {
    throw std::runtime_error("it found no service named " + std::string(service));
  }
};

inline void call_handler(Agent& agent, Context& context, const agent_abi::Event& event) {
  using enum agent_abi::EventKind;
  std::vector<std::string> words;
  for (std::size_t index = 0; index < event.word_count; ++index)
    words.emplace_back(event.words[index].view());
  std::vector<Quote> quotes;
  for (const agent_abi::Quote* quote = event.quotes; quotes.size() < event.quote_count; ++quote)
    quotes.push_back({std::string(quote->node.view()), quote->price, quote->cores});
  switch (event.kind) {
    case start:
      return agent.on_start(context, words);
    case arrival:
      return agent.on_arrival(context);
    case stuck:
      return agent.on_stuck(context, event.body.view());
    case cloned:
      return agent.on_cloned(context, name_from(event.who));
    case mail:
      return agent.on_mail(context, {name_from(event.who), event.topic.view(), event.body.view()});
    case gone:
      return agent.on_gone(context, name_from(event.who));
    case wake:
      return agent.on_wake(context);
    case prices:
      return agent.on_prices(context, quotes);
    case found:
      return agent.on_found(context, event.topic.view(), name_from(event.who));
    case missing:
      return agent.on_missing(context, event.topic.view());
  }
}

/// What SOUK_AGENT exports.
template <class Type>
class LibraryOf final : public agent_abi::Library {
 public:
  void begin_turn(agent_abi::Host& host, const agent_abi::Text* state) override {
    host_ = &host;
    context_.emplace(host, [this] { return to_bytes(*agent_); });
    guard([&] {
      agent_ = std::make_unique<Type>();
      if (state != nullptr) from_bytes(state->view(), *agent_);
    });
  }
  void handle(const agent_abi::Event& event) override {
    guard([&] { call_handler(*agent_, *context_, event); });
  }
  bool step() override {
    bool has_more = false;
    guard([&] { has_more = static_cast<Agent&>(*agent_).step(*context_); });
    return has_more;
  }
  void end_turn(bool keeps_state) override {
    guard([&] {
      if (!keeps_state) return;
      if (const auto rate = static_cast<Agent&>(*agent_).bid(context_->market())) host_->bid(*rate);
      host_->keep_state(agent_abi::text_of(to_bytes(*agent_)));
    });
    agent_.reset();
  }

 private:
  template <class Action>
  void guard(const Action& action) {
    try {
      action();
    } catch (const std::exception& error) {
      host_->fail(agent_abi::text_of(error.what()));
    }
  }

  agent_abi::Host* host_ = nullptr;
  std::optional<Context> context_;
  std::unique_ptr<Type> agent_;
};

}  // namespace api
}  // namespace souk

/// Once in a library, outside any namespace. The class needs a default constructor.
#define SOUK_AGENT(...)                                                                        \
  extern "C" [[gnu::visibility("default")]] std::uint32_t souk_agent_api_version() {           \
    return ::souk::agent_abi::version;                                                         \
  }                                                                                            \
  extern "C" [[gnu::visibility("default")]] ::souk::agent_abi::Library* souk_agent_library() { \
    static ::souk::LibraryOf<__VA_ARGS__> library;                                             \
    return &library;                                                                           \
  }
