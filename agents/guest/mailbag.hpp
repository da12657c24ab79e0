// The rules by which letters arrive once each and in order, whatever becomes of the parcels that carry them.
#pragma once

#include "agents/protocol/guest_protocol.hpp"

namespace souk {

/// Adds to the events whichever letters are next in order, as far as there is room. Returns the number below
/// which it has every letter, or nothing for a sender that has since been replaced.
std::optional<std::uint64_t> accept_letters(Mailbag& bag, Parcel parcel);
/// Returns true if it was news.
bool accept_receipt(Mailbag& bag, const GuestName& from, std::uint64_t next);
/// Gives up the letters for an agent that is not there, and tells their writer.
void accept_absence(Mailbag& bag, const GuestName& absent);

std::size_t unreceipted_letters(const Mailbag& bag);
/// About what the agent weighs in memory, leaving out the letters that it has yet to read.
std::size_t bytes_of(const Traveller& traveller);
/// While it is, its agent should not step.
bool is_backed_up(const Mailbag& bag);
std::size_t bytes_of(const WrittenFiles& files);

}  // namespace souk
