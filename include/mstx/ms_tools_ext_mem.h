/* For programs that include the memory calls by this name. SPDX-License-Identifier: BSD-2-Clause */
#include "ms_tools_ext.h"
