-- needs: run functions runtime_remarks
-- What the recording could not show, with the remedy.
CREATE TEMP TABLE caveat (text TEXT, tone TEXT);

INSERT INTO caveat
SELECT 'This session is still being recorded.', NULL FROM session WHERE key = 'live' AND value;

INSERT INTO caveat
SELECT 'This is only the last part of a longer recording, as --keep let the rest go.', 'faint'
FROM session WHERE key = 'keep_ns' AND (SELECT value FROM session WHERE key = 'aged_segments')
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'trigger');

CREATE TEMP TABLE stack_use AS
SELECT s.status, u.uses, iif(s.status = 'broken', (
	SELECT module FROM stack_frames WHERE stack_id = s.id AND NOT kernel AND module != '[python]'
	ORDER BY position DESC LIMIT 1
), NULL) AS last_module
FROM (
	SELECT stack_id, sum(count) AS uses
	FROM (SELECT stack_id, 1 AS count FROM sample UNION ALL SELECT stack_id, count FROM off_cpu_group) GROUP BY stack_id
) u JOIN stack s ON s.id = u.stack_id
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'stack_depth' AND NOT value);

INSERT INTO caveat
SELECT iif(EXISTS (SELECT 1 FROM session WHERE key = 'config' AND value = 'threading'),
	'Under --config threading, stacks need -g.', 'Stacks were not recorded (--no-stacks).'), NULL
FROM session WHERE key = 'stack_depth' AND NOT value;

INSERT INTO caveat
SELECT percent_text(complete_pct) || ' of the stacks are complete.' ||
	iif(truncated_pct >= 1, ' ' || percent_text(truncated_pct) ||
		' reach the depth limit, which --call-graph-depth sets.', '') ||
	iif(broken_pct >= 1, ' ' || percent_text(broken_pct) || ' break off' || coalesce(' in ' || (
		SELECT group_concat(last_module, ', ') FROM (
			SELECT last_module FROM stack_use WHERE last_module IS NOT NULL
			GROUP BY 1 HAVING sum(uses) * 200 >= total.uses ORDER BY sum(uses) DESC LIMIT 3)
	), '') || CASE
		WHEN (SELECT count FROM losses WHERE what = 'stack_copies') * 200 >= broken_pct * uses
		THEN ', mostly for the reason given above.'
		WHEN EXISTS (SELECT 1 FROM stack_use WHERE last_module = '[jit]')
		THEN '; a JIT must keep frame pointers' ||
			iif(EXISTS (SELECT 1 FROM frame WHERE runtime = 'jvm'), ' (java -XX:+PreserveFramePointer).', '.')
		ELSE '; build that code with unwind tables (-fasynchronous-unwind-tables).'
	END, ''),
	iif(broken_pct >= 5, 'warning', 'faint')
FROM (
	SELECT sum(uses) AS uses, 100.0 * sum(uses * (status = 'complete')) / sum(uses) AS complete_pct,
		100.0 * sum(uses * (status = 'truncated')) / sum(uses) AS truncated_pct,
		100.0 * sum(uses * (status = 'broken')) / sum(uses) AS broken_pct
	FROM stack_use
) total WHERE uses > 0;

INSERT INTO caveat
SELECT percent_text(sum(share)) || ' of the CPU time is in code without symbols, in ' ||
	group_concat(module, ', ') || '; install its debug symbols and record again, or give ' ||
	'report --symbol-path.', 'faint'
FROM (
	SELECT module, sum(self_pct) AS share FROM function_self WHERE function GLOB '*+0x[0-9a-f]*'
	GROUP BY module HAVING share >= 10 ORDER BY share DESC LIMIT 3
) HAVING count(*) > 0;

INSERT INTO caveat SELECT text, 'warning' FROM runtime_remark WHERE trait = 'unseen';

INSERT INTO caveat
SELECT iif(self_pct >= 5, percent_text(self_pct) || ' of the CPU time is', 'Some waits are') ||
	' in JIT code without names. ' || coalesce(
		(SELECT group_concat(text, ' ') FROM runtime_remark WHERE trait = 'jit'),
		'Have the runtime write a perf map, /tmp/perf-PID.map.'), 'faint'
FROM (SELECT total(self_pct) AS self_pct FROM function_self WHERE function = '[jit]')
WHERE self_pct >= 5 OR EXISTS (SELECT 1 FROM frame WHERE function = '[jit]') AND EXISTS (
	SELECT 1 FROM spent JOIN stack_frames USING (stack_id)
	WHERE state NOT IN ('running', 'runnable') AND NOT is_idle AND function = '[jit]');

INSERT INTO caveat
SELECT short_name(function) || ' has the same code as ' || short_name(same_code_as) ||
	', so time in either is shown under the first name.', 'faint'
FROM (SELECT DISTINCT function, module, same_code_as FROM frame WHERE same_code_as IS NOT NULL AND role = 'program')
JOIN function_self USING (function, module) WHERE self_pct >= 1 ORDER BY self_pct DESC LIMIT 3;

INSERT INTO caveat
SELECT value, 'warning' FROM session WHERE key = 'backend_lacks';

INSERT INTO caveat
SELECT 'The idle time of ' || plural(count(*), 'kernel thread') || ' is left out.', 'faint'
FROM kernel_thread HAVING count(*) > 0;

INSERT INTO caveat
SELECT 'This recording does not say when threads waited, so their waiting time is unknown.', NULL
FROM run WHERE thread_count > 0 AND waiting_ns IS NULL;

INSERT INTO caveat
SELECT 'No thread was recorded. The target did not run while recording was on' ||
	iif(EXISTS (SELECT 1 FROM counter), '; --view host shows the counters.', '.'), NULL
FROM run WHERE thread_count = 0;

INSERT INTO caveat
SELECT '~ marks an estimate, from sampling' ||
	iif(EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value), ' or apportioning', '') ||
	'. For more: unspool report --view NAME.', 'faint'
WHERE EXISTS (SELECT 1 FROM sample) OR EXISTS (SELECT 1 FROM wait_total WHERE short_ns > 0);
