#include "platform/net/keys.hpp"

#include <zmq.h>

#include "platform/core/error.hpp"

namespace souk {

KeyPair generate_key_pair() {
  KeyPair pair{KeyText(key_length, '\0'), KeyText(key_length, '\0')};
  if (zmq_curve_keypair(pair.public_key.data(), pair.secret_key.data()) != 0)
    throw_errno("cannot make a key");
  return pair;
}

KeyPair key_pair_of(const KeyText& secret_key) {
  KeyPair pair{KeyText(key_length, '\0'), secret_key};
  if (secret_key.size() != key_length || zmq_curve_public(pair.public_key.data(), secret_key.c_str()) != 0) {
    throw DecodeError("that is not a key");
  }
  return pair;
}

}  // namespace souk
