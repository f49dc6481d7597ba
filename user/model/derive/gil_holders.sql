-- A thread waits for Python's GIL in rounds of 5 ms, and no thread ends those: a timer does. The
-- holder in such a round is the thread that next gave the GIL up. That is the next waker, or the
-- next thread to start waiting without having asked for the GIL, since it was made to drop it.

CREATE TEMP TABLE gil_wait AS
SELECT t.process_id, o.thread_id, o.start_ns, o.woken_ns, o.stack_id, o.waker_kind,
	o.waker_id, o.waker_stack_id,
	o.start_ns - lag(o.end_ns) OVER (PARTITION BY o.thread_id ORDER BY o.start_ns) AS ran_ns
FROM off_cpu o JOIN thread t ON t.id = o.thread_id
WHERE o.call = 'take_gil' AND EXISTS (SELECT 1 FROM lock WHERE kind = 'gil');

CREATE TEMP TABLE gil_release AS
SELECT process_id, woken_ns AS time_ns, waker_id AS thread_id, waker_stack_id AS stack_id
FROM gil_wait WHERE waker_kind = 'thread' AND waker_stack_id IS NOT NULL
UNION ALL
SELECT process_id, start_ns, thread_id, stack_id FROM gil_wait
WHERE coalesce(ran_ns > 500000, 1) AND stack_id IN (
	SELECT s.id FROM stack s WHERE s.id IN (SELECT stack_id FROM gil_wait) AND NOT EXISTS (
		SELECT 1 FROM stack_trait WHERE stack_id = s.id AND trait = 'gil_request' AND position < 32));

CREATE INDEX temp.gil_release_by_time ON gil_release (process_id, time_ns);

INSERT OR IGNORE INTO gil_holder
SELECT w.thread_id, w.start_ns, (
	SELECT r.stack_id FROM gil_release r
	WHERE r.process_id = w.process_id AND r.time_ns >= w.woken_ns AND r.thread_id IS NOT w.thread_id
	ORDER BY r.time_ns LIMIT 1)
FROM gil_wait w WHERE w.waker_kind IS NOT 'thread';

DROP TABLE gil_release;
DROP TABLE gil_wait;
