-- How long so many threads ran at once, and the samples that were taken while only one did.
-- concurrency.c fills these two.
CREATE TEMP TABLE concurrency (threads INTEGER PRIMARY KEY, total_ns INTEGER);
CREATE TEMP TABLE lone_sample (stack_id INTEGER, weight INTEGER);
