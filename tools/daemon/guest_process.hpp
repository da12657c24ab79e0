// The process that loads a user's agent library, and takes the turns that its node hands it.
#pragma once

namespace souk {

/// Does not return if the program was started as a guest process.
void serve_if_guest_process(int count, char** words);

}  // namespace souk
