-- title: Thread churn
-- group: schedule
-- share: busy
-- needs: run sites
-- advice: Start a pool of threads once, and hand it the work through a queue.
-- param: min_count = 100  Threads that start and end having run only briefly
-- param: max_run_ms = 2  How briefly
-- param: cost_us = 50  The assumed cost of starting and ending one
-- param: min_pct = 2  That cost's share of the CPU time, and of the run
CREATE TEMP TABLE creator AS
SELECT creator_id AS thread_id, count(*) AS threads, sum(thread.running_ns) AS ran_ns
FROM thread, run e
WHERE tid != pid AND exited AND creator_id AND thread.running_ns <= :max_run_ms * 1e6
	AND thread.end_ns - thread.start_ns < e.elapsed_ns / 4
GROUP BY creator_id;

SELECT sum(threads) * :cost_us * 1000 AS cost_ns,
	format('%s were started, to run for %s each.', plural(sum(threads), 'thread'),
		duration_text(sum(ran_ns) / sum(threads))) AS summary
FROM creator, run HAVING sum(threads) >= :min_count AND cost_ns >= :min_pct / 100.0 * max(running_ns, unqueued_ns);

SELECT format('%s started %s', label, count_text(threads)) AS evidence, (
		SELECT stack_id FROM spent s JOIN site USING (stack_id)
		WHERE s.thread_id = c.thread_id AND (state = 'join' OR leaf GLOB '*clone*')
		ORDER BY leaf GLOB '*clone*' DESC, total_ns DESC
	) AS stack_id
FROM (SELECT * FROM creator ORDER BY threads DESC LIMIT 3) c JOIN thread_label USING (thread_id);
