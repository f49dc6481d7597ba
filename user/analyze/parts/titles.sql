-- What tells a process from the others of its name. titles.c fills it.
CREATE TEMP TABLE process_title (process_id INTEGER PRIMARY KEY, title TEXT);
