#include "backend/vulkan/host_pages.hpp"

#include <gtest/gtest.h>

namespace bridle::test {
namespace {

using Way = vulkan::UploadRace::Way;

int imports_among(int uploads, vulkan::UploadRace& race, double staging_seconds, double import_seconds) {
  int imports = 0;
  for (int k = 0; k < uploads; ++k) {
    const Way way = race.choose();
    imports += way == Way::imported ? 1 : 0;
    race.measured(way, 1 << 22, way == Way::imported ? import_seconds : staging_seconds);
  }
  return imports;
}

TEST(UploadRace, KeepsToTheQuickerWayAndFollowsAChange) {
  vulkan::UploadRace race;
  EXPECT_GT(imports_among(1000, race, 2e-3, 1e-3), 980);
  EXPECT_LT(imports_among(1000, race, 2e-3, 5e-3), 20);
  imports_among(2000, race, 2e-3, 1e-3);
  EXPECT_GT(imports_among(1000, race, 2e-3, 1e-3), 980);
}

}  // namespace
}  // namespace bridle::test
