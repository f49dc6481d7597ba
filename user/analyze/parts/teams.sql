-- needs: sites communication
-- Threads that share a job. Running that is not spinning or communication is work.
CREATE TEMP TABLE work AS
SELECT thread_id, stack_id, total_ns FROM spent
WHERE state = 'running' AND stack_id NOT IN spinning_stack
	AND stack_id NOT IN (SELECT stack_id FROM communication_stack);

-- A thread's entry is the outermost of the program's own functions where it worked most.
CREATE TEMP TABLE thread_entry AS
SELECT t.id AS thread_id, t.process_id, t.creator_id, h.stack_id, (
		SELECT f.function FROM stack s, json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value
		WHERE s.id = h.stack_id AND f.role = 'program'
		ORDER BY j.key DESC LIMIT 1
	) AS entry
FROM (SELECT thread_id, stack_id, max(total_ns) FROM work GROUP BY thread_id) h
JOIN thread t ON t.id = h.thread_id WHERE t.running_ns >= 2e6;

-- The stacks under the entry of a thread that the program started. The thread that started it may
-- run them too, as in OpenMP.
CREATE TEMP TABLE entry_stack AS
WITH entry_frame AS MATERIALIZED (
	SELECT id, function FROM frame WHERE function IN (
		SELECT entry FROM thread_entry e JOIN thread t ON t.id = e.thread_id
		WHERE t.tid != t.pid OR e.creator_id IN (
			SELECT creator_id FROM thread_entry GROUP BY creator_id, entry HAVING count(*) > 1))
)
SELECT DISTINCT s.id AS stack_id, f.function AS entry
FROM (SELECT 1 FROM entry_frame LIMIT 1) CROSS JOIN stack s, json_each(s.frames) j
JOIN entry_frame f ON f.id = j.value WHERE s.id IN (SELECT stack_id FROM work);

-- A team is two or more threads of one program under one entry. A forked worker inherits its
-- parent's outer frames, so sharing those does not put the parent in the team. Workers are counted
-- by their births, as one that hardly runs may have no sample.
CREATE TEMP TABLE team_member AS
SELECT * FROM (
	SELECT dense_rank() OVER (ORDER BY p.name, entry) AS team, entry, thread_id,
		sum(total_ns) AS work_ns, max(total_ns) AS heaviest_ns, stack_id,
		count(*) OVER (PARTITION BY p.name, entry) AS members
	FROM work JOIN entry_stack USING (stack_id) JOIN thread t ON t.id = thread_id
	JOIN process p ON p.id = t.process_id
	WHERE (t.id, entry) NOT IN (
		SELECT e.creator_id, e.entry FROM thread_entry e JOIN thread child ON child.id = e.thread_id
		WHERE child.tid = child.pid AND e.entry IS NOT NULL AND e.creator_id IN (
			SELECT creator_id FROM thread WHERE tid = pid GROUP BY creator_id HAVING count(*) > 1))
	GROUP BY p.name, entry, thread_id
) WHERE members > 1;

CREATE TEMP TABLE team_stack AS
SELECT DISTINCT stack_id FROM entry_stack WHERE entry IN (SELECT entry FROM team_member)
UNION SELECT stack_id FROM work WHERE thread_id IN (SELECT thread_id FROM peer_rank);
