-- view: Calls, bytes and time for each file, socket and pipe
-- position: 65
-- unmeasured_by: perf proc
-- empty: No call on a file or socket was recorded. Without --osrt-event io, only long waits are.

-- section: objects Files and sockets
-- note: time is in the calls; wait is the part spent blocked
-- rows: 15
SELECT sum(total_ns) AS total_ns, sum(wait_ns) AS wait_ns, sum(count) AS calls, sum(bytes) AS bytes,
	type, object || iif(deleted, ' (deleted)', '') AS object,
	EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value) AS estimated
FROM io_totals i GROUP BY i.object, type, deleted ORDER BY 1 DESC;

-- section: calls By process and call
-- rows: 15
SELECT total_ns, wait_ns, count AS calls, errors, bytes, total_ns / count AS mean_ns, pid, call,
	object || iif(deleted, ' (deleted)', '') AS object,
	EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value) AS estimated
FROM io_totals ORDER BY 1 DESC;

-- section: remarks
-- layout: lines
SELECT 'These are only the waits that were long enough to list, so a file with many quick calls is '
	|| 'too low or missing. --osrt-event io counts every call, with its bytes.' AS text, 'warning' AS tone
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'trace_io') AND EXISTS (SELECT 1 FROM io_totals)
UNION ALL
SELECT plural(count, 'call') || ' did not fit the table of files and sockets, so these totals are too low.',
	'warning'
FROM losses WHERE what = 'io_totals';
