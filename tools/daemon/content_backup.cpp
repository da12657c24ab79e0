#include "tools/daemon/content_backup.hpp"

#include <fmt/core.h>

#include "platform/content/disk_volume.hpp"
#include "platform/content/pins.hpp"
#include "platform/store/sqlite_store.hpp"
#include "tools/daemon/identity.hpp"

namespace souk {

namespace fs = std::filesystem;

void copy_pinned_content(const StateDirectory& original, const StateDirectory& copy) {
  const std::unique_ptr<StoreReader> store = SqliteStore::read_copy(copy.store_file());
  const std::optional<Identity> identity = stored_identity(*store);
  if (!identity) return;
  const StockFiles from(original.file(stock_folder));
  const StockFiles to(copy.file(stock_folder));
  for (const StockKey& key : pinned_in(*store, node_id_of(identity->keys.public_key))) {
    std::error_code failure;
    fs::create_directories(to.sealed(key).parent_path(), failure);
    // Sealed files never change, so within one file system a link is as good as a copy.
    fs::create_hard_link(from.sealed(key), to.sealed(key), failure);
    if (failure) fs::copy_file(from.sealed(key), to.sealed(key), fs::copy_options::skip_existing, failure);
    // What is absent has not come yet, or has been released since the store was copied.
    if (failure && failure != std::errc::no_such_file_or_directory)
      throw Error(Fault::operation,
                  fmt::format("cannot copy {}: {}", from.sealed(key).string(), failure.message()));
  }
}

}  // namespace souk
