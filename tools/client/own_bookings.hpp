// The bookings that a workflow makes for its own steps. Each function throws Error.
#pragma once

#include "agents/protocol/booking_protocol.hpp"
#include "tools/client/job_handle.hpp"
#include "tools/client/job_options.hpp"

namespace souk {

/// What the booking must be for the steps that name it to run on it. A relative start counts from now.
Reserve order_for(const BookingDraft& booking, std::span<const Step> steps);

/// Makes the draft's bookings and submits its job: all of that, or none.
JobHandle book_and_submit(Connection& connection, JobDraft& draft, const Remark& remark);

}  // namespace souk
