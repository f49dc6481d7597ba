/* libms_tools_ext.so is the header's own code, exported. */
#define MSTX_BUILD_LIBRARY
#include "mstx/ms_tools_ext.h"
