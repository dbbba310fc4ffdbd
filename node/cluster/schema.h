// Tables and indexes, as edits of the cluster state. Each returns why it cannot be done, if it cannot, and
// leaves a state that already has the edit as it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/request.h"

namespace gyre {

std::string no_such_table(std::string_view name);

std::optional<std::string> create_table(ClusterState& state, const std::string& name,
                                        const CreateTable& create);
std::optional<std::string> create_index(ClusterState& state, const std::string& table,
                                        const CreateIndex& create);

// A drop is of what had the name when it was asked for, and never of something that has taken the name since.
// This finds that, for a DropTable or a DropIndex, or says why not.
std::variant<TableId, std::string> find_doomed(const ClusterState& state, const Request& request);
void drop(ClusterState& state, TableId table_or_index);

}  // namespace gyre
