#pragma once

#include "node/cluster/agenda.h"
#include "node/context.h"
#include "wire/status.h"

namespace gyre {

Status describe_cluster(const Context& context, Agenda& agenda);

}  // namespace gyre
