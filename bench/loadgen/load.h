#pragma once

#include "job.h"

// Fills tables that exist and are empty.
void load(const LoadJob &job);
