-- title: Hot function
-- group: computation
-- share: busy
-- needs: run teams
-- advice: Start here: call it less often, give it a better algorithm or data layout, check that it
--   is optimised and vectorised, or share it among threads.
-- param: min_pct = 50  One function's share of the CPU time
-- param: min_ms = 100  The same, in milliseconds
-- param: min_others = 3  In a team's work, how many other functions it must stand out from
-- One that is mostly in the kernel belongs to the rules on IO and faults.
-- Code with no name gives nothing to act on.
CREATE TEMP TABLE own AS
SELECT function, module, sum(total_ns) AS total_ns, max(line) AS has_lines,
	sum(total_ns * (leaf != function)) AS below_ns,
	2 * sum(total_ns * (stack_id IN team_stack)) > sum(total_ns) AS is_shared
FROM work JOIN site USING (stack_id)
WHERE function NOT IN ('[unknown]', '[jit]') AND function NOT GLOB '*+0x*'
GROUP BY function, module HAVING 2 * sum(total_ns * in_kernel) <= sum(total_ns);

-- A team that spends its time in the one function that it exists to run is working as meant.
-- So is a job's rank, unless it is late, which the rule late-rank says. What mostly ran in a loop's
-- long stalls is named by the rule stall.
CREATE TEMP TABLE hot AS
SELECT own.*, 100.0 * total_ns / running_ns AS share_pct FROM own, run
WHERE total_ns >= max(:min_pct / 100.0 * running_ns, :min_ms * 1e6) AND active_ns >= elapsed_ns / 4
	AND at_least(total_ns, sample_ns) >= :min_pct / 125.0 * running_ns
	AND total_ns > 2 * (SELECT total(end_ns - start_ns) FROM stall s JOIN site USING (stack_id)
		WHERE s.state = 'running' AND site.function = own.function AND end_ns - start_ns >= :min_ms * 1e6)
	AND (NOT is_shared OR NOT EXISTS (SELECT 1 FROM peer_rank) AND (SELECT count(*) FROM own WHERE total_ns >= running_ns / 50) > :min_others);

SELECT function AS key, total_ns AS cost_ns,
	format('%s takes about %s, %s of the CPU time%s.%s', short_name(function), duration_text(total_ns),
		percent_text(share_pct), iif(below_ns, ', with the runtime code that it calls', ''),
		iif(has_lines AND function NOT GLOB '*[^A-Za-z0-9_:.]*', ' See --view lines ' || function || '.', ''))
		AS summary
FROM hot;

SELECT function AS key, 'About ' || duration_text(sum(w.total_ns)) AS evidence,
	sum(w.total_ns) AS cost_ns, stack_id, max(w.total_ns)
FROM hot JOIN site USING (function) JOIN work w USING (stack_id)
GROUP BY function, file, line ORDER BY cost_ns DESC LIMIT 3;
