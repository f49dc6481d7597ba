-- title: Page-fault storm
-- group: computation
-- share: busy
-- needs: run sites
-- advice: Reuse buffers instead of freeing and allocating them; glibc returns large ones to the
--   kernel unless MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_ are raised. Use huge pages for
--   large arrays. Major faults mean that the data does not fit in memory, or is mapped from a disk.
-- param: min_count = 20000  Minor faults; a major one counts as a hundred
-- param: min_pct = 20  Their share of the time spent running or in faults
-- param: cost_us = 0.5  The assumed cost of one fault, where the stacks show none
CREATE TEMP TABLE faults AS
SELECT total(minor_faults) AS minor, total(major_faults) AS major FROM thread_time
HAVING minor + 100 * major >= :min_count;

CREATE TEMP TABLE faulting AS
SELECT stack_id, state, total_ns FROM faults CROSS JOIN spent s
WHERE state = 'page_fault' OR state = 'running' AND EXISTS (
	SELECT 1 FROM stack_trait t WHERE t.stack_id = s.stack_id AND trait = 'fault');

SELECT cost_ns, format('%s minor and %s major page faults took about %s.', count_text(minor),
	count_text(major), duration_text(cost_ns)) AS summary
FROM run, (
	SELECT *, max((SELECT total(total_ns) FROM faulting), minor * :cost_us * 1000) AS cost_ns FROM faults
) WHERE max(at_least(cost_ns, sample_ns), minor * :cost_us * 1000) >= :min_pct / 100.0
	* (running_ns + (SELECT total(total_ns) FROM faulting WHERE state != 'running'));

SELECT 'About ' || duration_text(sum(total_ns)) || ' in faults' AS evidence, sum(total_ns) AS cost_ns,
	stack_id, max(total_ns)
FROM faulting LEFT JOIN site USING (stack_id) GROUP BY function
HAVING cost_ns >= (SELECT sum(total_ns) FROM faulting) / 20 ORDER BY cost_ns DESC LIMIT 3;
