// The generated code, behind the header that lets clang read Cap'n Proto's.
#include "wire/capnp.h"
// Must come after it.
#include "wire/client.capnp.c++"
#include "wire/orders.capnp.c++"
#include "wire/peer.capnp.c++"
#include "wire/query.capnp.c++"
#include "wire/state.capnp.c++"
#include "wire/update.capnp.c++"
