-- How many threads ran: from moment to moment, and in all. concurrency.c fills these two.
CREATE TEMP TABLE running_level (start_ns INTEGER PRIMARY KEY, end_ns INTEGER, threads REAL);
CREATE TEMP TABLE concurrency (threads INTEGER PRIMARY KEY, total_ns INTEGER);
