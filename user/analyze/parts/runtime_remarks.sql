-- needs: sites
-- The runtimes that have something to say, each with the first process that has it.
CREATE TEMP TABLE runtime_remark AS
SELECT r.trait, replace(r.call, 'PID', min(t.pid)) AS text
FROM (
	SELECT DISTINCT stack_id, trait, call FROM stack_trait
	WHERE EXISTS (SELECT 1 FROM frame_trait WHERE trait IN ('unseen', 'jit')) AND trait IN ('unseen', 'jit')
) r JOIN spent USING (stack_id) JOIN thread t ON t.id = thread_id GROUP BY r.trait, r.call;
