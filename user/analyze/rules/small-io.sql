-- title: Many small reads or writes
-- group: computation
-- share: busy
-- needs: run sites
-- advice: Move more with each call: buffer the stream (stdio, setvbuf, no flush after each line),
--   or gather pieces with readv and writev.
-- param: min_count = 2000  Calls, where they were counted (--osrt-event io)
-- param: max_bytes = 512  Their mean size
-- param: min_pct = 15  Their share of the CPU time
-- param: min_entry_pct = 25  Otherwise, the part of their time spent getting in and out of the kernel
CREATE TEMP TABLE io_call (name PRIMARY KEY);
INSERT INTO io_call VALUES ('read'), ('write'), ('pread64'), ('pwrite64'), ('readv'), ('writev'),
	('recvfrom'), ('sendto'), ('recvmsg'), ('sendmsg');

-- A large transfer spends its time deep in the kernel, and a small one on the way in and out.
CREATE TEMP TABLE sampled AS
SELECT stack_id, function, total_ns, NOT in_kernel OR top_id IN (
		SELECT frame_id FROM frame_trait WHERE trait = 'syscall_entry') AS at_entry
FROM spent s JOIN site USING (stack_id) JOIN stack_site USING (stack_id)
WHERE state = 'running' AND leaf_id IN (SELECT id FROM frame WHERE role = 'libc')
	AND EXISTS (SELECT 1 FROM stack_trait t WHERE t.stack_id = s.stack_id AND trait = 'transfer');

CREATE TEMP TABLE counted AS
SELECT name, sum(count) AS calls, sum(bytes) AS bytes, sum(total_ns) AS total_ns FROM syscall_total
WHERE name IN io_call GROUP BY name HAVING calls >= :min_count AND sum(bytes) <= calls * :max_bytes;

-- A call's time includes its waiting, which larger calls would not save.
SELECT min(sum(total_ns), running_ns) AS cost_ns,
	format('%s moved %s each on average.', plural(sum(calls), 'call'),
		bytes_text(sum(bytes) / sum(calls))) AS summary
FROM counted, run HAVING cost_ns >= max(:min_pct / 100.0 * running_ns, unqueued_ns / 20)
UNION ALL
SELECT sum(total_ns), format('Reads and writes take about %s, much of it in entering the kernel, so'
	|| ' they are probably small; --osrt-event io counts them.', duration_text(sum(total_ns)))
FROM sampled, run WHERE NOT EXISTS (SELECT 1 FROM syscall_total WHERE name IN io_call)
HAVING at_least(sum(total_ns), sample_ns) >= max(:min_pct / 100.0 * running_ns, 50e6, unqueued_ns / 20)
	AND sum(total_ns * at_entry) >= :min_entry_pct / 100.0 * sum(total_ns);

SELECT format('%s of %s moved %s', plural(calls, 'call'), name, bytes_text(bytes)) AS evidence,
	total_ns AS cost_ns
FROM counted ORDER BY calls DESC;

SELECT 'About ' || duration_text(sum(total_ns)) || ' of CPU time' AS evidence,
	sum(total_ns) AS cost_ns, stack_id, max(total_ns)
FROM sampled GROUP BY function ORDER BY cost_ns DESC LIMIT 3;
