// Writes stored records out as files.
#pragma once

#include "platform/files/files_protocol.hpp"
#include "platform/files/privacy.hpp"

namespace souk {

FilesExported export_files(const StoreReader& store, const ExportFiles& request, const Privacy& privacy);

}  // namespace souk
