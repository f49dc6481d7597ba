-- title: Slow or synchronous IO
-- group: schedule
-- share: busy
-- needs: run sites file_waits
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
	SELECT syscall, object, sum(wait_ns) AS unfinished_ns FROM off_cpu_group WHERE unfinished
	GROUP BY 1, 2
) USING (syscall, object)
WHERE c.total_ns > 0;

-- `short_ns` is the part that rests on samples, and so has their noise.
CREATE TEMP TABLE total AS
SELECT sum(total_ns) AS total_ns, sum(total_ns * (calls IS NULL)) AS uncounted_ns,
	sum(total_ns * (syscall GLOB '*sync*')) AS sync_ns,
	min(sum(total_ns * (calls IS NULL)), (SELECT total(wait_weight_ns) FROM file_wait_group WHERE NOT listed)) AS short_ns
FROM waited;

SELECT total_ns AS cost_ns,
	format('Threads waited %s%s for files%s.%s', iif(uncounted_ns, 'about ', ''), duration_text(total_ns),
		iif(2 * sync_ns > total_ns, ', mostly to sync them to the disk', ''),
		iif(uncounted_ns < total_ns, ' See --view io.', '')) AS summary
FROM total, run
WHERE total_ns - short_ns + max(0, at_least(short_ns, sample_ns)) >=
	max(:min_pct / 100.0 * (elapsed_ns - min(active_ns - running_ns, 0.75 * elapsed_ns)), :min_ms * 1e6);

SELECT iif(calls IS NULL,
		format('About %s in %s', duration_text(total_ns), coalesce(syscall, 'IO')),
		format('%s in %s of %s%s', duration_text(total_ns), plural(calls, 'call'), syscall,
			iif(bytes, ' (' || bytes_text(bytes) || ')', ''))
	) || coalesce(' on ' || object, '') AS evidence, total_ns AS cost_ns, stack_id
FROM waited ORDER BY cost_ns DESC LIMIT 3;
