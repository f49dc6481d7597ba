-- title: Migrations
-- group: schedule
-- share: busy
-- needs: run sites
-- advice: Each move leaves a thread's cached data behind. Bind busy threads to CPUs of their own
--   (OMP_PROC_BIND=true, taskset, pthread_setaffinity_np once at the start).
-- param: min_per_second = 500  Moves for each second that a thread runs
-- param: min_count = 100  Moves of one thread
-- param: min_run_us = 100  A thread that runs for less between switches has little to leave behind
-- param: cost_us = 30  The assumed cost of one move
CREATE TEMP TABLE moved AS
SELECT * FROM thread
WHERE migrations >= max(:min_count, :min_per_second * running_ns / 1e9)
	AND running_ns >= :min_run_us * 1e3 * switches;

SELECT sum(migrations) * :cost_us * 1000 AS cost_ns,
	format('%s moved between CPUs %s, once for every %s of running.', plural(count(*), 'thread'),
		plural(sum(migrations), 'time'), duration_text(sum(running_ns) / sum(migrations))) AS summary
FROM moved HAVING sum(running_ns) >= (SELECT running_ns FROM run) / 10 AND cost_ns >= (SELECT unqueued_ns FROM run) / 100;

SELECT format('%s moved %s among CPUs %s', label, plural(migrations, 'time'), used_cpus) AS evidence, (
		SELECT stack_id FROM spent WHERE thread_id = t.id AND state = 'running' ORDER BY total_ns DESC
	) AS stack_id
FROM moved t JOIN thread_label ON thread_id = t.id ORDER BY migrations DESC LIMIT 3;
