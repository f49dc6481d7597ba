-- view: The rare long absences of an event loop or a worker, with their causes
-- position: 16
-- unmeasured_by: perf proc
-- needs: stalls largest_wait

-- section: stalls Stalls
-- note: absences from the place where a loop waits for work
-- rows: 15
SELECT length_ns, usual_ns, time_of_day, s.start_ns, t.pid, t.tid, t.name AS thread, state,
	stack_id, cause_stack_id, 0 AS estimated
FROM stall_row s JOIN thread t ON t.id = thread_id ORDER BY length_ns DESC;

-- section: causes Why
-- layout: lines
-- rows: 15
SELECT time_of_day || ': ' || label || ' was ' || doing || coalesce(', while ' || cause, '') || '.' AS text,
	'' AS tone, start_ns, (SELECT tid FROM thread WHERE id = thread_id) AS tid
FROM stall_row JOIN thread_label USING (thread_id) ORDER BY length_ns DESC;

-- section: remarks
-- formats: text csv json
-- layout: lines
SELECT iif(EXISTS (SELECT 1 FROM idle_wait WHERE is_rest), 'No loop stalled. ',
	'No thread was seen to wait for work in a loop, so none could stall. ') || text AS text, '' AS tone
FROM largest_wait WHERE is_measured AND NOT EXISTS (SELECT 1 FROM stall);
