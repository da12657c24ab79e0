#include "agents/guest/mailbag.hpp"

#include <algorithm>

namespace souk {
namespace {

/// These are few, since an agent carries its letters on every move.
constexpr std::size_t max_waiting_letters = 128;
constexpr std::size_t max_early_letters = 1024;
constexpr std::size_t max_waiting_bytes = 2 << 20;
constexpr std::size_t bytes_a_file = 256;
constexpr std::size_t bytes_a_correspondent = 64;
constexpr std::size_t backed_up_letters = 128;

template <class Mail>
std::size_t size_of_mail(const Mail& mail) {
  return mail.topic.size() + mail.body.size();
}

std::size_t bytes_of_sent_letters(const Mailbag& bag) {
  std::size_t bytes = 0;
  for (const auto& [to, sent] : bag.sent) {
    for (const Letter& letter : sent.letters) bytes += sizeof letter + size_of_mail(letter);
  }
  return bytes;
}

}  // namespace

std::optional<std::uint64_t> accept_letters(Mailbag& bag, Parcel parcel) {
  ReceivedLetters& stream = bag.received[parcel.from.name];
  if (parcel.attempt < stream.attempt) return std::nullopt;
  if (parcel.attempt > stream.attempt) stream = {parcel.attempt};
  // What was receipted and is missing here went to an earlier attempt at this task.
  stream.next = std::max(stream.next, parcel.unreceipted);
  stream.early.erase(stream.early.begin(), stream.early.lower_bound(stream.next));

  std::size_t read_bytes = 0;
  std::size_t early_bytes = 0;
  for (const GuestEvent& event : bag.events) read_bytes += size_of_mail(event);
  for (const auto& [sender, other] : bag.received) {
    for (const auto& [number, letter] : other.early) early_bytes += size_of_mail(letter);
  }
  const auto deliver = [&](Letter& letter) {
    if (bag.events.size() >= max_waiting_letters || read_bytes >= max_waiting_bytes) return false;
    read_bytes += size_of_mail(letter);
    bag.events.push_back(
        {agent_abi::EventKind::mail, parcel.from.name, std::move(letter.topic), std::move(letter.body)});
    ++stream.next;
    return true;
  };
  std::uint64_t number = parcel.first;
  for (Letter& letter : parcel.letters) {
    const bool must_wait = number > stream.next || (number == stream.next && !deliver(letter));
    if (must_wait && number < stream.next + max_early_letters &&
        early_bytes + size_of_mail(letter) < max_waiting_bytes) {
      early_bytes += size_of_mail(letter);
      stream.early.try_emplace(number, std::move(letter));
    }
    ++number;
  }
  for (auto early = stream.early.begin(); early != stream.early.end(); early = stream.early.erase(early)) {
    if (early->first > stream.next || (early->first == stream.next && !deliver(early->second))) break;
  }
  return stream.next;
}

bool accept_receipt(Mailbag& bag, const GuestName& from, std::uint64_t next) {
  const auto found = bag.sent.find(from);
  if (found == bag.sent.end() || next <= found->second.first) return false;
  SentLetters& sent = found->second;
  const std::uint64_t count = std::min<std::uint64_t>(next - sent.first, sent.letters.size());
  sent.letters.erase(sent.letters.begin(), sent.letters.begin() + static_cast<std::ptrdiff_t>(count));
  sent.first += count;
  return true;
}

void accept_absence(Mailbag& bag, const GuestName& absent) {
  const auto found = bag.sent.find(absent);
  if (found == bag.sent.end() || found->second.letters.empty()) return;
  found->second.first += std::exchange(found->second.letters, {}).size();
  bag.events.push_back({agent_abi::EventKind::gone, absent});
}

std::size_t unreceipted_letters(const Mailbag& bag) {
  std::size_t count = 0;
  for (const auto& [to, sent] : bag.sent) count += sent.letters.size();
  return count;
}

std::size_t bytes_of(const WrittenFiles& files) {
  std::size_t bytes = 0;
  for (const auto& [path, content] : files) bytes += bytes_a_file + path.size() + content.size();
  return bytes;
}

std::size_t bytes_of(const Traveller& traveller) {
  const Mailbag& bag = traveller.mail;
  return (traveller.state ? traveller.state->size() : 0) + traveller.output.size() +
         bytes_of(traveller.files) + bytes_of_sent_letters(bag) +
         (bag.sent.size() + bag.received.size()) * bytes_a_correspondent;
}

bool is_backed_up(const Mailbag& bag) {
  return unreceipted_letters(bag) >= backed_up_letters || bytes_of_sent_letters(bag) >= max_waiting_bytes;
}

}  // namespace souk
