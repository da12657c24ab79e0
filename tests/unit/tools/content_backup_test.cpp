#include "tools/daemon/content_backup.hpp"

#include <gtest/gtest.h>

#include "platform/content/disk_volume.hpp"
#include "platform/content/pins.hpp"
#include "platform/store/sqlite_store.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/daemon/identity.hpp"

namespace souk::test {
namespace {

TEST(ContentBackup, TakesWhatIsPinnedAndLeavesTheCache) {
  const TemporaryDirectory original;
  const TemporaryDirectory copy;
  SqliteStore store(StateDirectory(original.path()).store_file(), [] {});
  const Roster roster(node_id_of(begin_incarnation(store, StateDirectory(original.path())).keys.public_key));
  const StockKey pinned{blob_of("pinned")};
  const StockKey cached{blob_of("cached")};
  DiskVolume volume(original.path(), Privacy());
  volume.append(pinned, "pinned");
  volume.append(cached, "cached");
  volume.seal({pinned, cached});

  const HostClock clock;
  const Surroundings world{clock, store, roster};
  Context context(world, address_at(roster.self(), kinds::content).agent, 0, clock.now());
  Catalogue catalogue;
  Pins(catalogue).add(context, {}, {pinned, {blob_of("yet to come")}});
  store.submit(context.effects().writes);
  store.flush();
  store.copy_to(StateDirectory(copy.path()).store_file());

  copy_pinned_content(StateDirectory(original.path()), StateDirectory(copy.path()));
  DiskVolume restored(copy.path(), Privacy());
  EXPECT_EQ(restored.open().size(), 1U);
  EXPECT_EQ(restored.read(pinned, 0, 6), "pinned");
}

}  // namespace
}  // namespace souk::test
