#pragma once

#include "client/clock.h"
