#pragma once

/* Warns if a user other than root can change what the path leads to. `use` is "runs" or the like.
 */
void warn_if_others_can_write(const char *use, const char *path);

/* The same for each absolute path in the value of "K=V". */
void warn_about_paths_in(const char *variable);
