-- title: Polling with sleep
-- group: schedule
-- needs: sites run communication
-- advice: If this loop waits for something, block until it happens: on a condition variable, a
--   semaphore, an eventfd or poll(). That takes no CPU and answers at once.
-- param: min_count = 50  Sleeps of one thread
-- param: max_sleep_ms = 12  Their mean length
-- param: max_work_pct = 20  The thread's running between them, as a share of the sleep
-- param: wake_us = 10  The assumed cost of one wake-up
CREATE TEMP TABLE poller AS
SELECT thread_id, sum(count) AS sleeps, sum(total_ns) AS slept_ns FROM wait_total w
WHERE kind = 'sleep' AND EXISTS (
	SELECT 1 FROM thread_time i WHERE i.thread_id = w.thread_id AND i.start_ns = w.time_ns
		AND i.running_ns <= :max_work_pct / 100.0 * i.waiting_ns)
GROUP BY thread_id HAVING sleeps >= :min_count AND slept_ns <= sleeps * :max_sleep_ms * 1e6;

-- MPI polls like this while it starts, which is not the program's to change.
DELETE FROM poller WHERE (
	SELECT stack_id FROM spent s WHERE s.thread_id = poller.thread_id AND state = 'sleep'
	ORDER BY total_ns DESC
) IN (SELECT stack_id FROM communication_stack);

-- The cost is the wake-ups, plus half a sleep: on average a poller notices its event that late.
SELECT sum(sleeps * :wake_us * 1000 + slept_ns / sleeps / 2) AS cost_ns,
	format('%s slept %s for %s each, and did next to nothing in between.', plural(count(*), 'thread'),
		plural(sum(sleeps), 'time'), duration_text(sum(slept_ns) / sum(sleeps))) AS summary
FROM poller HAVING count(*);

SELECT format('%s slept %s', label, plural(sleeps, 'time')) AS evidence, (
		SELECT stack_id FROM spent s WHERE s.thread_id = p.thread_id AND state = 'sleep'
		ORDER BY total_ns DESC
	) AS stack_id
FROM poller p JOIN thread_label USING (thread_id) ORDER BY sleeps DESC LIMIT 3;
