// What jobs, tellers and the bank tell each other.
#pragma once

#include "agents/protocol/kinds.hpp"
#include "market/ledger.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// From a job to its home's teller, in the batch that commits these charges. It replaces all before it.
struct Statement {
  JobId job;
  std::string account;
  /// Higher in each later statement.
  std::uint64_t serial = 0;
  Charges charges;
  /// The total up to which the job would like to be covered. Zero releases its hold.
  Credits wanted;
  SOUK_MESSAGE(Statement, job, account, serial, charges, wanted)
};

/// From a teller to the bank, until it is answered by Covers.
struct Statements {
  std::vector<Statement> statements;
  SOUK_MESSAGE(Statements, statements)
};

/// The bank's answer to one statement, which the teller passes on to the job.
struct Cover {
  JobId job;
  std::uint64_t serial = 0;
  Credits cover;
  /// The account's, after this job's hold.
  Credits balance;
  SOUK_MESSAGE(Cover, job, serial, cover, balance)
};

struct Covers {
  std::vector<Cover> covers;
  SOUK_MESSAGE(Covers, covers)
};

/// A client's question on its way from a teller to the bank, or the answer on its way back.
struct OverTheCounter {
  Envelope envelope;
  SOUK_MESSAGE(OverTheCounter, envelope)
};

}  // namespace souk
