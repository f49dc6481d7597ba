CREATE TEMP TABLE advice AS
SELECT row_number() OVER (ORDER BY CAST(cost_ns AS INTEGER) DESC, rowid) AS position, rule, title,
	coalesce(CAST(cost_ns AS INTEGER), 0) AS cost_ns, summary,
	coalesce(advice, usual_advice) AS advice, key, rowid AS row_id
FROM rule_row WHERE summary IS NOT NULL ORDER BY 1;

CREATE TEMP TABLE advice_evidence AS
SELECT f.position, r.evidence AS text, CAST(r.cost_ns AS INTEGER) AS cost_ns,
	coalesce(r.function, p.function) AS function, coalesce(r.file, p.file) AS file,
	nullif(coalesce(r.line, p.line), 0) AS line, r.stack_id,
	coalesce(short_name(r.function) || coalesce(' (' || basename(r.file) ||
		coalesce(':' || nullif(r.line, 0), '') || ')', ''), p.place) AS place
FROM rule_row r JOIN advice f ON f.rule = r.rule AND f.key IS r.key
	AND (r.summary IS NULL OR r.rowid = f.row_id)
LEFT JOIN site p USING (stack_id)
WHERE r.evidence IS NOT NULL ORDER BY f.position, r.rowid;

DROP TABLE rule_row;
