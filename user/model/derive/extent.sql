-- The span that the data covers, where the recording does not say or its start was aged out.
INSERT OR IGNORE INTO session
SELECT 'recording_start_ns', value FROM session
WHERE key = 'start_ns' AND (SELECT value FROM session WHERE key = 'aged_segments');

DELETE FROM session
WHERE key = 'start_ns' AND (SELECT value FROM session WHERE key = 'aged_segments');

CREATE TEMP TABLE extent AS
SELECT min(first) AS first, max(last) AS last FROM (
	SELECT min(start_ns) AS first, max(end_ns) AS last FROM thread
	UNION ALL
	SELECT min(time_ns), max(time_ns) FROM counter
	UNION ALL
	SELECT min(start_ns), max(coalesce(end_ns, start_ns))
	FROM (SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM thread WHERE start_ns IS NOT NULL) LIMIT 1) CROSS JOIN mark
);

INSERT INTO session
SELECT 'start_ns', coalesce((SELECT first FROM extent),
	(SELECT value FROM session WHERE key = 'recording_start_ns'), 0)
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'start_ns');

INSERT INTO session
SELECT 'end_ns', max(coalesce((SELECT last FROM extent), value), value) FROM session
WHERE key = 'start_ns' AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'end_ns');

DROP TABLE extent;

INSERT INTO loss
SELECT 'aged_out', aged.value,
	printf('the oldest files of raw/ were aged out, so this covers %.3f s to %.3f s of the '
		|| 'recording; to keep more, raise --storage-limit or free some disk space',
		(first.value - origin.value) / 1e9, (last.value - origin.value) / 1e9)
FROM session aged, session first, session last
LEFT JOIN session origin ON origin.key = 'recording_start_ns'
WHERE aged.key = 'aged_segments' AND aged.value AND first.key = 'start_ns' AND last.key = 'end_ns'
	AND NOT EXISTS (SELECT 1 FROM loss WHERE what = 'aged_out')
	-- What --keep lets go is no loss.
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'keep_ns' AND last.value - first.value >= value - 1e9);

-- A recorded thread with no interval was born in the part that is missing.
UPDATE thread
SET start_ns = last.value, end_ns = last.value, running_ns = 0, runnable_ns = 0, waiting_ns = 0,
	switches = 0, preemptions = 0, migrations = 0
FROM session last
WHERE last.key = 'end_ns' AND thread.start_ns IS NULL
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'importer');
