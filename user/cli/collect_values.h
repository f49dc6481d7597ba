/* Parsers of the values that only `collect` has. */
#pragma once

#include "base/options.h"

option_parser parse_pids;	     /* GArray * of pid_t */
option_parser parse_environment;     /* GPtrArray * of "K=V", to be freed */
option_parser parse_thresholds;	     /* int64_t[CALL_CLASSES] */
option_parser parse_sampled_event;   /* GArray * of struct sampled_event */
option_parser parse_milliseconds;    /* int64_t nanoseconds from min to max */
option_parser parse_megabytes;	     /* int64_t bytes, from "NMB" with N from min to max */
option_parser parse_size;	     /* int64_t bytes from min to max, from "64KB" or "8MB" */
option_parser parse_realtime_signal; /* int64_t */
option_parser parse_device_option;   /* GString *: the names of those given */

/* In the order of enum call_class, NULL-terminated. */
extern const char *const call_class_names[];
