-- Times are milliseconds since 1970 in UTC. The environment '' is the machine itself.

-- What scans found, each distinct content once. Packages are keyed by name and record.
CREATE TABLE snapshots (
  id     INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  base   INTEGER REFERENCES snapshots,  -- always that of a scan
  steps  INTEGER NOT NULL,              -- from here to one without a base
  body   TEXT NOT NULL                  -- JSON; with a base, the JSON Patch from that
);

-- Only the scans that found something new.
CREATE TABLE scans (
  id          INTEGER PRIMARY KEY,
  environment TEXT NOT NULL,
  at          INTEGER NOT NULL,
  snapshot    INTEGER NOT NULL REFERENCES snapshots
);
CREATE INDEX scans_by_environment ON scans (environment, id);
CREATE INDEX scans_by_snapshot ON scans (snapshot);

CREATE TABLE changes (
  scan   INTEGER NOT NULL REFERENCES scans,
  kind   TEXT NOT NULL,
  name   TEXT NOT NULL,
  before TEXT NOT NULL,
  after  TEXT NOT NULL,
  place  TEXT NOT NULL
);
CREATE INDEX changes_by_scan ON changes (scan);

CREATE TABLE incidents (
  id          INTEGER PRIMARY KEY,
  opened_at   INTEGER NOT NULL,
  resolved_at INTEGER
);
CREATE INDEX open_incidents ON incidents (id) WHERE resolved_at IS NULL;

-- The timeline. Here and in `health` the order is that of the rows, since the clock may be set back.
CREATE TABLE events (
  id          INTEGER PRIMARY KEY,
  at          INTEGER NOT NULL,
  kind        TEXT NOT NULL,     -- changed, opened or resolved
  subject     INTEGER NOT NULL,  -- the scan or the incident
  environment TEXT               -- of the scan
);

-- The findings of an incident, as JSON, as they last stood while open.
CREATE TABLE incident_findings (
  incident    INTEGER NOT NULL REFERENCES incidents,
  environment TEXT NOT NULL,
  code        TEXT NOT NULL,
  subject     TEXT NOT NULL,
  open        INTEGER NOT NULL,
  outline     TEXT NOT NULL,  -- only the fields that the timeline needs
  finding     TEXT NOT NULL,
  PRIMARY KEY (incident, environment, code, subject)
);
CREATE INDEX open_findings ON incident_findings (environment) WHERE open;

-- Where each environment stands.
CREATE TABLE environments (
  path       TEXT PRIMARY KEY,
  watched    INTEGER NOT NULL,  -- by the agent that ran last
  present    INTEGER NOT NULL,  -- on disk
  checked_at INTEGER NOT NULL,
  findings   TEXT NOT NULL      -- JSON
);

-- The last scan of an environment that reached each depth: 0 read, 1 load, 2 run.
CREATE TABLE baselines (
  environment TEXT NOT NULL,
  depth       INTEGER NOT NULL,
  snapshot    INTEGER NOT NULL REFERENCES snapshots,
  at          INTEGER NOT NULL,
  checked     TEXT NOT NULL,    -- the finding codes that it could have raised, joined by spaces
  PRIMARY KEY (environment, depth)
);

-- Each time that an environment's status became another.
CREATE TABLE health (
  environment TEXT NOT NULL,
  at          INTEGER NOT NULL,
  status      TEXT NOT NULL
);
CREATE INDEX health_by_environment ON health (environment);
