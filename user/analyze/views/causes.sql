-- view: Who made each thread wait: every blocked wait, followed through its wakers
-- position: 15
-- unmeasured_by: perf proc
-- needs: chains largest_wait

-- section: causes Causes
-- note: blocked time, and what the end of its chain of wakers was doing
-- formats: csv json page
-- rows: 20
SELECT e.total_ns, e.share_pct, b.who AS waiter, b.doing AS wait, e.through, e.reason AS cause,
	b.stack_id, e.cause_stack_id, e.estimated
FROM blocked_place b JOIN chain_reason e USING (ordinal) WHERE e.share_pct >= 1
ORDER BY b.ordinal, e.position;

-- section: causes Who made them wait
-- note: blocked time, and what was at the end of its chain of wakers
-- formats: text
-- layout: lines
-- rows: 6
SELECT ordinal, format('%s: %s%s %s, %s of %s busy time', who, iif(estimated, '~', ''),
		duration_text(total_ns), doing, percent_text(share_pct), iif(threads = 1, 'its', 'their')) AS text,
	'strong' AS tone
FROM blocked_place
WHERE total_ns >= (SELECT max(total_ns) / 200 FROM blocked_place WHERE state NOT IN ('join', 'child')) OR ordinal = 1
ORDER BY ordinal;

-- section: ends
-- parent: causes
-- formats: text
-- layout: lines
SELECT format('← %s: %s%s', percent_text(share_pct), reason, ' (through ' || through || ')') AS text, '' AS tone
FROM chain_reason WHERE ordinal = :ordinal AND position <= 4 AND share_pct >= 5 ORDER BY position;

-- section: remarks
-- layout: lines
SELECT text, '' AS tone FROM largest_wait
WHERE is_measured AND NOT EXISTS (SELECT 1 FROM blocked_place)
UNION ALL
SELECT 'Only the first 100 of ' || count_text(count(*)) || ' places are followed here; the view `causes` of' ||
	' unspool query has all.', 'faint'
FROM blocked_place HAVING count(*) > 100;
