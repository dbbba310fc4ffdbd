// Reads CSV and TSV. Each row becomes a JSON object with a member for each cell that is not empty.
#pragma once

#include "cli/formats/records.h"

namespace gyre::cli {

void read_columns(Input& input, Format format, const Table& table, const Reading& how,
                  const RecordSink& sink);

}  // namespace gyre::cli
