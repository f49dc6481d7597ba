#pragma once

/* Warns if anyone but root can change the file. `use` is a verb such as "runs". */
void warn_if_others_can_write(const char *use, const char *path);

/* The same for each absolute path in the value of "K=V". */
void warn_about_paths_in(const char *variable);
