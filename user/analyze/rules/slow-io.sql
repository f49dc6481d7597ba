-- title: Slow or synchronous IO
-- group: schedule
-- needs: run file_waits
-- advice: Keep the disk off the working threads: sync once for a batch rather than for each record,
--   avoid O_SYNC, read ahead (posix_fadvise), or hand the IO to a thread of its own or to io_uring.
-- param: min_pct = 15  Time waited for files, as a share of the run
-- param: min_ms = 20  The same, in milliseconds
-- A wait for a lock on a file is not the disk's doing.
CREATE TEMP TABLE counted AS
SELECT call AS syscall, object, sum(count) AS calls, sum(bytes) AS bytes,
	sum(wait_ns * (type IN ('file', 'directory', 'disk') AND call NOT IN ('flock', 'fcntl'))) AS total_ns
FROM io_total WHERE wait_ns IS NOT NULL GROUP BY 1, 2;

CREATE INDEX temp.counted_by_call ON counted (syscall, object);

-- The listed and sampled waits stand in for what was not counted: calls that take no descriptor,
-- copies, and all calls without --osrt-event io. A call that never returned is not counted either.
CREATE TEMP TABLE waited AS
SELECT syscall, object, function, stack_id, max(total_ns) AS most_ns, sum(total_ns) AS total_ns,
	NULL AS calls, NULL AS bytes
FROM file_wait w LEFT JOIN site USING (stack_id)
WHERE NOT EXISTS (SELECT 1 FROM counted c WHERE c.syscall = w.syscall AND c.object = w.object)
	AND NOT (object IS NULL AND EXISTS (SELECT 1 FROM counted c WHERE c.syscall = w.syscall))
GROUP BY syscall, object, function
UNION ALL
SELECT syscall, object, NULL, stack_id, NULL, c.total_ns + coalesce(unfinished_ns, 0), calls, bytes
FROM counted c
LEFT JOIN (SELECT syscall, object, stack_id, max(total_ns) FROM file_wait GROUP BY 1, 2) USING (syscall, object)
LEFT JOIN (
	SELECT syscall, object, sum(woken_ns - start_ns) AS unfinished_ns FROM off_cpu WHERE unfinished
	GROUP BY 1, 2
) USING (syscall, object)
WHERE c.total_ns > 0;

CREATE TEMP TABLE total AS
SELECT sum(total_ns) AS total_ns, sum(total_ns * (calls IS NULL)) AS sampled_ns,
	sum(total_ns * (syscall GLOB '*sync*')) AS sync_ns
FROM waited;

SELECT total_ns AS cost_ns,
	format('Threads waited %s%s for files%s.%s', iif(sampled_ns, 'about ', ''), duration_text(total_ns),
		iif(2 * sync_ns > total_ns, ', mostly to sync them to the disk', ''),
		iif(sampled_ns < total_ns, ' See --view io.', '')) AS summary,
	min(100, 100.0 * total_ns / (total_ns + (
		SELECT total(running_ns + runnable_ns) FROM thread WHERE id IN (
			SELECT thread_id FROM io_total WHERE wait_ns > 0 AND object IN (SELECT object FROM waited)
			UNION SELECT thread_id FROM off_cpu
			WHERE kind = 'io' AND (syscall GLOB '*sync*' OR object IN (SELECT object FROM waited)))
	))) AS share_pct, 'their busy time' AS share_of
FROM total, run
WHERE total_ns >= max(:min_pct / 100.0 * (elapsed_ns - min(active_ns - running_ns, 0.75 * elapsed_ns)),
	:min_ms * 1e6);

SELECT iif(calls IS NULL,
		format('About %s in %s', duration_text(total_ns), coalesce(syscall, 'IO')),
		format('%s in %s of %s%s', duration_text(total_ns), plural(calls, 'call'), syscall,
			iif(bytes, ' (' || bytes_text(bytes) || ')', ''))
	) || coalesce(' on ' || object, '') AS evidence, total_ns AS cost_ns, stack_id
FROM waited ORDER BY cost_ns DESC LIMIT 3;
