-- Makes a part of a recording look like a recording whose start was aged out.
REPLACE INTO session VALUES ('aged_segments', 1), ('is_excerpt', 1);

-- unspool's watchers are busy exactly when something else is wrong, and are no finding.
CREATE TEMP TABLE own_thread AS
SELECT id FROM thread WHERE process_id IN (
	SELECT id FROM process WHERE (SELECT value + 0 FROM session WHERE key = 'collector_pid') IN (pid, ppid)
		AND name IN ('unspool', 'unspool-live', 'unspool-saves', 'bpf-keeper'));

DELETE FROM thread_time WHERE thread_id IN own_thread;
DELETE FROM off_cpu WHERE thread_id IN own_thread;
DELETE FROM sample WHERE thread_id IN own_thread;
DELETE FROM wait_total WHERE thread_id IN own_thread;
DROP TABLE own_thread;

-- The definitions go back further than the events.
DELETE FROM thread WHERE id NOT IN (SELECT thread_id FROM thread_time);
DELETE FROM process WHERE id NOT IN (SELECT process_id FROM thread);
