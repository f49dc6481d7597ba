-- The summary keeps the first row of each topic, which is that rule's costliest.
INSERT INTO finding (topic, cost_ns, text, tone, stack_id)
SELECT rule, cost_ns, summary, iif(rule = 'deadlock', 'alarm', 'warning'),
	(SELECT stack_id FROM advice_evidence e WHERE e.position = a.position AND stack_id IS NOT NULL)
FROM advice a ORDER BY position;
