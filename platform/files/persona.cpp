#include "platform/files/persona.hpp"

#include "platform/membership/roster.hpp"

namespace souk {

Persona persona_of(const Roster& roster, const std::string& account) {
  if (account == roster.own().owner) return {.account = account};
  const Person* person = roster.person(account);
  return {true, account, person != nullptr ? person->unix_login : ""};
}

}  // namespace souk
