// Unpacks every type of message. The first byte picks the type.
#include "tests/fuzz/every_message.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/sample_states.hpp"

namespace souk::fuzz {
namespace {

template <class Message>
Bytes repack(std::string_view bytes) {
  return pack(unpack<Message>(bytes));
}

template <class... Messages>
struct Catalogue {
  static_assert(sizeof...(Messages) <= 256, "one byte picks the type");
  static constexpr std::array types{Messages::type...};
  static constexpr std::array repackers{repack<Messages>...};

  static bool check(std::string_view input) {
    if (input.empty()) return false;
    const auto repacker = repackers[static_cast<unsigned char>(input.front()) % repackers.size()];
    const auto packed = unless_refused<DecodeError>([&] { return repacker(input.substr(1)); });
    if (packed) require(repacker(*packed) == *packed, "a message survives a round trip");
    return packed.has_value();
  }

  template <class Message>
  static Bytes seed_of(const Message& message) {
    return static_cast<char>(std::ranges::find(types, Message::type) - types.begin()) + pack(message);
  }

  static std::vector<Bytes> blank_seeds() { return {seed_of(Messages{})...}; }
};

}  // namespace

Target message_target() {
  using All = WithEveryMessage<Catalogue>;
  const Grant grant = test::sample_grant();
  std::vector<Bytes> seeds = All::blank_seeds();
  seeds.push_back(All::seed_of(Submit{{.recipe = grant.recipe, .numbers = grant.numbers, .bid = Rate{5}}}));
  seeds.push_back(All::seed_of(
      Report{.output = {{.data = "text"}}, .outcomes = {{}}, .running = {{1, {}}}, .waiting = grant.tasks}));
  return {"messages", All::check, seeds};
}

}  // namespace souk::fuzz
