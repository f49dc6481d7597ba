/* Parsers of the values that narrow an input. */
#pragma once

#include "base/options.h"

option_parser parse_pid_list;	    /* const char *: numbers with commas between */
option_parser parse_from, parse_to; /* struct model_filter */
