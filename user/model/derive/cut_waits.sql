-- A save, or a window of a recording that goes on, ends with no last look at the waits in progress.
-- One too young to have been reported would pass for blocked time with no stack, so its thread ends
-- where it began.
CREATE TEMP TABLE cut_wait AS
SELECT * FROM (
	SELECT t.id AS thread_id, i.rowid AS interval_id, CAST(min(i.waiting_ns, i.end_ns - coalesce(
			(SELECT end_ns FROM off_cpu WHERE thread_id = t.id ORDER BY start_ns DESC LIMIT 1), 0),
		t.waiting_ns - (SELECT total(total_ns) FROM wait_total WHERE thread_id = t.id)) AS INTEGER) AS length_ns
	FROM thread t CROSS JOIN thread_time i ON i.thread_id = t.id AND i.end_ns = t.end_ns AND i.end_ns > i.start_ns
	WHERE NOT t.exited AND EXISTS (SELECT 1 FROM session WHERE key = 'is_excerpt')
) WHERE length_ns > 0;

UPDATE thread_time SET end_ns = end_ns - length_ns, waiting_ns = waiting_ns - length_ns
FROM cut_wait WHERE thread_time.rowid = interval_id;

UPDATE thread SET end_ns = end_ns - length_ns, waiting_ns = waiting_ns - length_ns FROM cut_wait WHERE id = thread_id;

DROP TABLE cut_wait;
