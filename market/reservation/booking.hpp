// One booking as its home keeps it, from the first proposal to the last payment.
//
// It says what each node should hold. Whoever drives it repeats each part's commitment until it is answered.
#pragma once

#include <optional>

#include "market/ledger.hpp"
#include "market/reservation/pool.hpp"

namespace souk::reservation {

enum class Status : std::uint8_t {
  proposed,
  booked,
  claimed,
  done,
  no_show,
  cancelled,
  broken,
  refused,
  returned
};
constexpr Status last_of(Status /*any*/) { return Status::returned; }
const char* name_of(Status status);

struct Part {
  Share share;
  Hold hold;
  /// The last stage that its node has agreed to.
  std::optional<Stage> agreed;
  /// Before it is released: what it will be, unless the node recovers.
  Fate fate = Fate::none;
  /// The part that it backs up, or has taken over.
  std::optional<std::uint32_t> stands_for;
  SOUK_FIELDS(share, hold, agreed, fate, stands_for)

  bool is_live() const { return hold.stage != Stage::released; }
  bool is_agreed() const { return agreed == hold.stage; }
  bool is_in_breach() const { return fate == Fate::bumped || fate == Fate::failed; }
};

/// What the bank should have held and paid for one account. The customer's is first, and then each part's
/// deposit.
struct Dealing {
  std::string account;
  Charges charges;
  Credits hold;
  bool operator==(const Dealing&) const = default;
};

class Booking {
 public:
  Booking() = default;
  Booking(std::string name, std::string account) : name_(std::move(name)), account_(std::move(account)) {}

  /// For a new booking, or to change one that is not claimed. What it has stays until `confirm`.
  void propose(const Slot& slot, std::uint32_t width, const std::vector<Share>& shares);
  bool has_proposal() const { return proposal_.has_value(); }
  bool is_proposal_agreed() const;
  void confirm();
  void withdraw_proposal();
  /// The status is `cancelled`, or `returned` if the job that it was made for has ended.
  void cancel(WallTime now, Status status = Status::cancelled);
  /// Ends it at no cost to anyone.
  void annul(Status status);
  /// Has that node, or every node, agree to its parts again.
  void ask_again(std::optional<NodeId> node = std::nullopt);

  /// These return true if anything has changed. A refusal withdraws the proposal that the part belongs to.
  bool answer(std::uint32_t number, Stage stage, Fate objection);
  bool suspect(NodeId node);
  /// Claims, lapses and ends, and hands parts over to those who stand in for them.
  bool advance(WallTime now, bool is_attended);

  /// Whether `take_over` and `back_up` have anything to do.
  bool lacks_cores() const;
  bool lacks_backup(WallTime now, double finished_core_hours) const;
  bool take_over(const Pools& pools, WallTime now);
  bool back_up(const Pools& pools, WallTime now, double finished_core_hours);

  Commitment commitment(std::uint32_t number) const;
  std::vector<Dealing> dealings() const;
  /// When `advance` has something to do, if nothing else happens.
  WallTime next_turn(WallTime now) const;

  const std::string& name() const { return name_; }
  const std::string& account() const { return account_; }
  Status status() const { return status_; }
  bool is_open() const { return status_ <= Status::claimed; }
  /// Whether a silent node is to be suspected.
  bool is_watched(WallTime now) const { return is_open() && now >= slot_.start - claim_lead; }
  const Slot& slot() const { return slot_; }
  std::uint32_t width() const { return width_; }
  const std::vector<Part>& parts() const { return parts_; }
  /// The most that it can cost, which is held from the start.
  Credits price() const { return price_; }

  SOUK_FIELDS(name_, account_, status_, slot_, width_, price_, parts_, proposal_, short_since_, closed_at_)

 private:
  struct Proposal {
    Slot slot;
    std::uint32_t width = 1;
    std::uint32_t first_part = 0;
    Credits price;
    SOUK_FIELDS(slot, width, first_part, price)
  };

  /// False for a backup, and for a taker until all the cores of the part that it stands for are taken.
  bool is_principal(const Part& part) const;
  /// The cores of the live parts that stand for that one.
  std::uint32_t cover_of(std::uint32_t part, bool only_agreed_claims = false) const;
  bool is_uncovered(std::uint32_t number) const;
  bool wants_backup(std::uint32_t number, WallTime now, double finished_core_hours) const;
  void add(const std::vector<Share>& shares, const Hold& hold, std::optional<std::uint32_t> stands_for);
  bool hand_over(std::uint32_t number, WallTime now);
  bool watch_for_shortfall(WallTime now);
  void close(Status status, WallTime now);
  Charges forfeit_of(std::uint32_t number) const;

  std::string name_;
  std::string account_;
  Status status_ = Status::proposed;
  Slot slot_;
  std::uint32_t width_ = 1;
  Credits price_;
  std::vector<Part> parts_;
  std::optional<Proposal> proposal_;
  std::optional<WallTime> short_since_;
  WallTime closed_at_;
};

}  // namespace souk::reservation
