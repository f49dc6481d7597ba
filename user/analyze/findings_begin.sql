DROP TABLE IF EXISTS temp.advice;
DROP TABLE IF EXISTS temp.advice_evidence;
DROP TABLE IF EXISTS temp.rule_row;

-- What the rules yield: a finding if it has a summary, and evidence for the finding of its key.
CREATE TEMP TABLE rule_row (
	rule, title, usual_advice, usual_share, key, cost_ns, summary, advice, evidence, stack_id, function, file,
	line, share_pct, share_of
);
