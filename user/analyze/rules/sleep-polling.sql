-- title: Polling with sleep
-- group: schedule
-- share: run
-- needs: sites run communication
-- advice: If this loop waits for something, block until it happens: on a condition variable, a
--   semaphore, an eventfd or poll(). That takes no CPU and answers at once.
-- param: min_count = 50  Sleeps of one thread
-- param: max_sleep_ms = 12  Their mean length
-- param: max_work_pct = 20  The thread's running between them, as a share of the sleep
-- param: wake_us = 10  The assumed cost of one wake-up
-- param: min_pct = 1  That cost, as a share of the time that the thread sleeps
CREATE TEMP TABLE poller AS
SELECT thread_id, sum(count) AS sleeps, sum(total_ns) AS slept_ns, (
		SELECT stack_id FROM spent s WHERE s.thread_id = w.thread_id AND state = 'sleep' ORDER BY total_ns DESC
	) AS stack_id
FROM wait_total w
WHERE kind = 'sleep' AND EXISTS (
	SELECT 1 FROM thread_time i WHERE i.thread_id = w.thread_id AND i.start_ns = w.time_ns
		AND i.running_ns <= :max_work_pct / 100.0 * i.waiting_ns)
GROUP BY thread_id HAVING sleeps >= :min_count AND slept_ns <= sleeps * :max_sleep_ms * 1e6;

-- MPI polls like this while it starts, which is not the program's to change.
DELETE FROM poller WHERE stack_id IN (SELECT stack_id FROM communication_stack);

-- A thread that also waits for other things as often, or sleeps at two places, is working.
DELETE FROM poller WHERE sleeps < 4 * (
	SELECT total(count) FROM wait_total w WHERE w.thread_id = poller.thread_id AND kind != 'sleep'
) OR EXISTS (
	SELECT 1 FROM stack_trait t WHERE t.stack_id = poller.stack_id AND trait = 'housekeeping'
) OR (
	SELECT count(*) FROM (
		SELECT 1 FROM spent s JOIN site USING (stack_id) WHERE s.thread_id = poller.thread_id AND state = 'sleep'
		GROUP BY is_idle HAVING sum(total_ns) >= slept_ns / 100)
) > 1;

-- A slow one may as well be a timer that sets a pace. It is known to wait for something only if it
-- goes on to other work, or ends while its process goes on.
DELETE FROM poller WHERE sleeps * :wake_us * 1000 < :min_pct / 100.0 * slept_ns AND NOT EXISTS (
	SELECT 1 FROM thread t JOIN process p ON p.id = t.process_id
	WHERE t.id = poller.thread_id AND (p.end_ns - t.end_ns > 50e6 OR (
		SELECT total(running_ns) FROM thread_time i WHERE i.thread_id = t.id AND running_ns > waiting_ns
			AND start_ns > (SELECT min(time_ns) FROM wait_total WHERE thread_id = t.id AND kind = 'sleep')) > 50e6));

-- The cost is the wake-ups, plus half a sleep: on average a poller notices its event that late.
SELECT sum(sleeps * :wake_us * 1000 + slept_ns / sleeps / 2) AS cost_ns,
	format('%s slept %s for %s each, and did next to nothing in between.', plural(count(*), 'thread'),
		plural(sum(sleeps), 'time'), duration_text(sum(slept_ns) / sum(sleeps))) AS summary
FROM poller HAVING count(*);

SELECT format('%s slept %s', label, plural(sleeps, 'time')) AS evidence, stack_id
FROM poller JOIN thread_label USING (thread_id) ORDER BY sleeps DESC LIMIT 3;
