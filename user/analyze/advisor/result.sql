-- title: What to change
-- needs: largest_wait job

-- section: job
-- formats: text html
-- layout: lines
SELECT format('This is rank %d, which works longest of the job''s %s.', rank,
	plural((SELECT count(*) FROM job_rank), 'rank')) AS text, 'faint' AS tone
FROM job_rank WHERE is_this AND (SELECT count(*) FROM job_rank) > 1;

-- section: findings Findings
-- layout: findings
SELECT position, rule, title, cost_ns, summary, advice, share_pct, share_of FROM advice ORDER BY position;

-- section: evidence
-- parent: findings
-- formats: text
-- layout: lines
SELECT '- ' || text || coalesce(', in ' || place, '') AS text, 'faint' AS tone
FROM advice_evidence WHERE position = :position ORDER BY rowid;

-- section: evidence
-- parent: findings
-- formats: html
SELECT text AS evidence, coalesce(place, '') AS place,
	coalesce(file || coalesce(':' || line, ''), '') AS source
FROM advice_evidence WHERE position = :position ORDER BY rowid;

-- section: evidence
-- parent: findings
-- formats: json
-- stacks: none
SELECT text, cost_ns, function, file, line, stack_id, place
FROM advice_evidence WHERE position = :position ORDER BY rowid;

-- section: evidence Evidence
-- formats: xlsx
SELECT position, rule, text AS evidence, e.cost_ns, function, file, line, place
FROM advice_evidence e JOIN advice USING (position) ORDER BY e.rowid;

-- section: losses Losses
-- formats: json xlsx
SELECT * FROM losses;

-- section: remarks
-- formats: text html
-- layout: lines
SELECT 'No findings: no rule''s threshold was reached. ' || text AS text, '' AS tone FROM largest_wait
WHERE NOT EXISTS (SELECT 1 FROM advice)
UNION ALL
SELECT 'Incomplete data: ' || what || ' (' || count_text(count) || ')' ||
	coalesce(': ' || nullif(detail, ''), ''), 'warning'
FROM losses
UNION ALL
SELECT 'Narrowed to ' || value || '; figures cut to fit a span are estimates.', 'faint'
FROM session WHERE key = 'narrowed';
