// Reads JSON, JSON Lines and the format `gyre`.
#pragma once

#include "cli/formats/records.h"

namespace gyre::cli {

// These two consume nothing.
bool looks_like_json(Input& input);
bool looks_like_export(Input& input);

// Objects, one after another or in arrays, and stored with the bytes that they have. Unless it is JSON Lines,
// the file may also be one object that wraps one such array.
void read_documents(Input& input, Format format, const Table& table, const Reading& how,
                    const RecordSink& sink);
void read_export(Input& input, const RecordSink& sink);

}  // namespace gyre::cli
