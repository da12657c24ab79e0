// Takes a user's files to the grid, and brings outputs back. Each function throws Error, naming the file.
#pragma once

#include "platform/content/scan.hpp"
#include "platform/files/directory_identity.hpp"
#include "tools/client/job_handle.hpp"

namespace souk {

/// Sends what the connection's node lacks of a tree that `scan_inputs` found in `directory`. Interrupted, it
/// goes on next time where it stopped.
void upload(Connection& connection, const std::string& directory, const ScannedTree& tree,
            const Progress& progress = {});

bool stages_out(const Spec& job);
bool is_seen_here(const DirectoryIdentity& directory);
/// For a job that has ended: its directory, if it stages out files that its home cannot write there.
std::optional<DirectoryIdentity> directory_awaiting_outputs(JobHandle& job);

/// Of the job's tasks that are done. Their content is at the job's home.
Manifest list_outputs(JobHandle& job);

/// Writes files that a node holds into a directory, and returns how many were not right already.
std::size_t download(Connection& connection, NodeId holder, const Manifest& files,
                     const std::string& directory, const Progress& progress = {});

}  // namespace souk
