-- A test command is now known by its label alone, which history/scrub.cpp has put in its place before this runs.
-- `incident_findings.closure` may now be 'dropped' too, and `events.kind` 'dropped' or 'rehearsed'.

-- What made the change: change, install, removal, fix, rollback or undo.
ALTER TABLE scans ADD COLUMN act TEXT NOT NULL DEFAULT 'change';
-- For a change that no agent saw being made: its own time, or 0 if that is not known.
ALTER TABLE scans ADD COLUMN made_at INTEGER;

ALTER TABLE incidents ADD COLUMN mended_by INTEGER REFERENCES scans;

-- JSON. For 'rehearsed' its summary, and for 'opened' the incident's outlines, once a later change has altered those.
ALTER TABLE events ADD COLUMN detail TEXT NOT NULL DEFAULT '';

-- How the last search for a fault's fix came out. It holds for as long as that scan is the environment's last.
CREATE TABLE rehearsals (
  environment TEXT NOT NULL,
  code        TEXT NOT NULL,
  subject     TEXT NOT NULL,
  scan        INTEGER NOT NULL REFERENCES scans,
  outcome     TEXT NOT NULL,  -- JSON
  PRIMARY KEY (environment, code, subject)
);
