/* What a session says about its machine and its options. */
#pragma once

#include "record/core/recording.h"

void describe_recording(const struct recording *recording);
