// The directory that holds all of one node's state, and how to find the node that runs in it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/core/descriptor.hpp"

namespace souk {

class StateDirectory {
 public:
  static constexpr const char* store_name = "store.db";
  static constexpr const char* call_socket = "node.sock";
  static constexpr const char* price_socket = "prices.sock";
  static constexpr const char* log_name = "node.log";
  static constexpr const char* previous_log_name = "node.log.1";
  static constexpr const char* remembered_options = "up.toml";

  explicit StateDirectory(const std::filesystem::path& path);
  /// The one given, else SOUK_DIR, else a folder for this host, since hosts may share a home.
  static StateDirectory chosen(const std::optional<std::string>& given);

  const std::filesystem::path& path() const { return path_; }
  std::string file(const std::string& name) const { return path_ / name; }
  std::string store_file() const { return file(store_name); }
  /// A copy of the node's secret key, with which a client can reach the grid after the node has stopped.
  std::string key_file() const { return file("node.key"); }
  bool holds_node() const;
  /// Whether it leads to a grid, by a node or a login.
  bool was_set_up() const { return holds_node() || uses_login(); }
  /// What `souk login` keeps. The default folders of hosts that share a home share this too.
  const std::filesystem::path& login_file() const { return login_file_; }
  /// A node comes before a login.
  bool uses_login() const;

  /// Those of the further nodes that `souk up --nodes` starts. The first of them is number 2.
  StateDirectory sibling(unsigned number) const;
  std::vector<StateDirectory> existing_siblings() const;

  /// Creates the directory, for its owner alone, and holds it until the descriptor is closed. Throws Error.
  Descriptor lock() const;
  void create() const;
  /// Not to be called by the process that holds the lock, which would lose it.
  std::optional<pid_t> running_node() const;
  /// The ZeroMQ endpoint of one of the running node's sockets.
  std::string socket_path(const std::string& socket, pid_t node) const;
  std::string endpoint(const std::string& socket, pid_t node) const {
    return "ipc://" + socket_path(socket, node);
  }

 private:
  std::filesystem::path path_;
  std::filesystem::path login_file_;
};

}  // namespace souk
