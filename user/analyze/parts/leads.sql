-- The model's lead_thread, worked out once.
CREATE TEMP TABLE rank_lead AS SELECT * FROM lead_thread;
