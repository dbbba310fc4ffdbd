#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "storage/disk.h"

namespace gyre {

// Hands a task from any thread to the core's thread.
using PostToCore = std::function<void(std::function<void()>)>;

// The commit log and LMDB in `directory`, which is made if it is missing. Appends and checkpoints each run
// on a thread of their own. If one fails, the task that it posts throws StorageError, as opening does.
// Destroying the disk waits for work under way, and tasks that it has posted then do nothing.
std::unique_ptr<Disk> open_file_disk(const std::filesystem::path& directory, PostToCore post);

}  // namespace gyre
