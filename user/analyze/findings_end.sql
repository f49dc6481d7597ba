-- A trace has no busy time, so there every share is of what the trace covers.
UPDATE rule_row SET share_of = iif(usual_share = 'run' OR waiting_ns IS NULL, 'the run', 'the threads'' busy time'),
	share_pct = 100.0 * cost_ns / CASE WHEN waiting_ns IS NULL AND running_ns IS NULL THEN coalesce(traced_ns, elapsed_ns)
		WHEN usual_share = 'run' OR waiting_ns IS NULL THEN elapsed_ns ELSE (SELECT busy_ns FROM all_busy) END
FROM run WHERE summary IS NOT NULL AND share_pct IS NULL AND usual_share IS NOT NULL;

-- A sentence with no share of its own gets one, before its pointer to a view.
UPDATE rule_row SET summary = substr(summary, 1, instr(summary || ' See --', ' See --') - 1) ||
	format(' That is %s of %s.', percent_text(min(100, share_pct)), coalesce(share_of, 'the run')) ||
	substr(summary, instr(summary || ' See --', ' See --'))
WHERE share_pct IS NOT NULL AND summary NOT GLOB '*[0-9]% of *';

CREATE TEMP TABLE advice AS
SELECT row_number() OVER (ORDER BY CAST(cost_ns AS INTEGER) DESC, r.rowid) AS position, rule, title,
	coalesce(CAST(cost_ns AS INTEGER), 0) AS cost_ns, summary,
	coalesce(advice, usual_advice) AS advice, min(100, share_pct) AS share_pct, share_of, key, r.rowid AS row_id
FROM rule_row r WHERE summary IS NOT NULL ORDER BY 1;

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
