-- title: Serial phase
-- group: schedule
-- share: busy
-- needs: run teams cpus
-- advice: More threads cannot shorten this part. Divide it among the threads too, overlap it with
--   the parallel work, or make it cheaper.
-- param: min_pct = 25  Share of the run in which one thread works and the others have nothing to do
-- param: min_ms = 50  The same, in milliseconds
CREATE TEMP TABLE busy AS
SELECT id, start_ns, end_ns, running_ns FROM thread
WHERE running_ns >= max(:min_ms * 0.5e6, (SELECT max(running_ns) FROM thread) / 100);

-- A library's housekeeping threads do not make a program parallel.
DELETE FROM busy WHERE (
	SELECT sum(running_ns) - max(running_ns) < max(:min_ms * 1e6, sum(running_ns) / 50) FROM busy);

-- How many of those had work, from moment to moment. One that waits for a CPU or a lock has. Where
-- it is one, the sum of their ids says which.
CREATE TEMP TABLE level AS
WITH stretch (id, start_ns, end_ns, sign) AS (
	SELECT id, start_ns, end_ns, 1 FROM busy
	UNION ALL
	SELECT b.id, o.start_ns, o.woken_ns, -1 FROM run CROSS JOIN busy b CROSS JOIN off_cpu o ON o.thread_id = b.id
	WHERE o.woken_ns - o.start_ns >= elapsed_ns / 2000 AND kind != 'lock'
), change AS (
	SELECT iif(column1 > 0, start_ns, end_ns) AS time_ns, column1 * sign AS step, id
	FROM stretch, (VALUES (1), (-1))
)
SELECT time_ns AS start_ns, lead(time_ns) OVER so_far AS end_ns,
	sum(sum(step)) OVER so_far AS threads, sum(sum(step * id)) OVER so_far AS thread_id
FROM change GROUP BY time_ns WINDOW so_far AS (ORDER BY time_ns ROWS UNBOUNDED PRECEDING);
CREATE INDEX temp.level_time ON level (start_ns);

-- A team's last member working alone is left to the rule load-imbalance.
CREATE TEMP TABLE alone AS
SELECT stack_id, sum(weight) AS total_ns FROM sample s
WHERE (SELECT max(threads) FROM level) > 1 AND event = 'cpu-clock'
	AND stack_id NOT IN (SELECT stack_id FROM communication_stack)
	AND stack_id NOT IN team_stack AND stack_id NOT IN spinning_stack AND (
		SELECT threads = 1 AND l.thread_id = s.thread_id FROM level l WHERE l.start_ns <= s.time_ns
		ORDER BY l.start_ns DESC LIMIT 1)
GROUP BY stack_id;

-- The share is of the time that the run would take on CPUs of its own.
CREATE TEMP TABLE serial AS
SELECT serial_ns, width, 100.0 * serial_ns / (serial_ns + (running_ns - serial_ns) / width) AS share_pct
FROM run, (SELECT sum(total_ns) AS serial_ns FROM alone), (
	SELECT min(max(threads), (SELECT max(count) FROM cpu_set)) AS width FROM level WHERE threads > 1
	HAVING sum(end_ns - start_ns) >= (SELECT elapsed_ns FROM run) / 50
) WHERE width > 1 AND at_least(serial_ns, sample_ns) >= :min_ms * 1e6 AND share_pct >= :min_pct
	-- More CPUs do nothing for a run that leaves even one of them mostly idle.
	AND active_ns >= elapsed_ns / 2;

SELECT serial_ns * (width - 1) AS cost_ns,
	format('One thread works alone for about %s, %s of the run, which elsewhere uses %d CPUs.',
		duration_text(serial_ns), percent_text(min(100, share_pct)), width) AS summary
FROM serial;

SELECT 'Alone for about ' || duration_text(sum(total_ns)) AS evidence, sum(total_ns) AS cost_ns,
	stack_id, max(total_ns)
FROM serial, alone JOIN site USING (stack_id) GROUP BY function
HAVING cost_ns >= serial_ns / 20 ORDER BY cost_ns DESC LIMIT 3;
