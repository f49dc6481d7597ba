-- title: One thread is the limit
-- group: schedule
-- needs: run busy
-- advice: More workers will not help, as those that there are have nothing to do. Move work from this
--   thread to them, or run several like it.
-- param: min_pct = 95  The share of its time in which the thread is not idle
-- param: min_threads = 2  The mostly idle threads that it wakes
-- param: min_count = 50  How often it wakes them
-- In a job that ends, the critical path says what matters.
CREATE TEMP TABLE saturated AS
SELECT t.id AS thread_id, busy_ns FROM thread t JOIN thread_busy ON thread_id = t.id, run
WHERE NOT t.exited AND busy_ns >= :min_pct / 100.0 * elapsed_ns;

CREATE TEMP TABLE feeder AS
SELECT s.*, count(DISTINCT o.thread_id) AS threads, sum(woken_ns - start_ns) AS idle_ns
FROM (SELECT 1 FROM saturated LIMIT 1) CROSS JOIN idle_wait i CROSS JOIN thread_busy b USING (thread_id)
CROSS JOIN off_cpu o ON o.thread_id = i.thread_id AND o.kind = i.state AND o.stack_id = i.stack_id
JOIN saturated s ON s.thread_id = o.waker_id
WHERE i.is_rest AND b.idle_ns > b.busy_ns
GROUP BY s.thread_id HAVING threads >= :min_threads AND count(*) >= :min_count;

CREATE TEMP TABLE feeder_place AS
SELECT thread_id, place, stack_id, max(total_ns) AS total_ns FROM (
	SELECT thread_id, place, stack_id, max(total_ns), sum(total_ns) AS total_ns
	FROM feeder JOIN spent USING (thread_id) JOIN site USING (stack_id)
	WHERE state != 'runnable' GROUP BY thread_id, function
) GROUP BY thread_id;

SELECT thread_id AS key, busy_ns AS cost_ns,
	format('%s is never idle, while the %s that it feeds mostly are.%s', label, plural(threads, 'thread'),
		coalesce(' It spends most in ' || place || '.', '')) AS summary,
	100.0 * busy_ns / elapsed_ns AS share_pct, 'the run' AS share_of,
	'About ' || duration_text(total_ns) AS evidence, stack_id
FROM feeder JOIN thread_label USING (thread_id) LEFT JOIN feeder_place USING (thread_id), run;
