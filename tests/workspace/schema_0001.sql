-- A workspace as Headrace left it before it had a catalog.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
  version_num VARCHAR(32) NOT NULL,
  CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE drafts (
  flow_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  revision TEXT NOT NULL,
  document JSON NOT NULL,
  CONSTRAINT pk_drafts PRIMARY KEY (flow_id, user_id),
  CONSTRAINT fk_drafts_flow_id FOREIGN KEY(flow_id) REFERENCES flows (id) ON DELETE CASCADE
);
CREATE TABLE flows (
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  folder_id TEXT,
  path TEXT,
  base TEXT NOT NULL,
  node_count INTEGER NOT NULL,
  updated_at DATETIME NOT NULL,
  CONSTRAINT pk_flows PRIMARY KEY (id),
  CONSTRAINT uq_flows_path UNIQUE (path),
  CONSTRAINT fk_flows_folder_id FOREIGN KEY(folder_id) REFERENCES folders (id)
);
INSERT INTO "flows" VALUES('8d5fcd6489ff46a8','Nightly','03d3fd0cac19450c',NULL,'',2,'2026-12-26 10:01:43.569881');
CREATE TABLE folders (
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  parent_id TEXT,
  CONSTRAINT pk_folders PRIMARY KEY (id),
  CONSTRAINT fk_folders_parent_id FOREIGN KEY(parent_id) REFERENCES folders (id)
);
INSERT INTO "folders" VALUES('03d3fd0cac19450c','General',NULL);
CREATE TABLE runs (
  id TEXT NOT NULL,
  flow_id TEXT,
  flow_name TEXT NOT NULL,
  author TEXT NOT NULL,
  engine TEXT NOT NULL,
  status TEXT NOT NULL,
  started_at DATETIME NOT NULL,
  finished_at DATETIME,
  outputs JSON NOT NULL,
  error TEXT,
  log JSON NOT NULL,
  process TEXT NOT NULL,
  CONSTRAINT pk_runs PRIMARY KEY (id),
  CONSTRAINT fk_runs_flow_id FOREIGN KEY(flow_id) REFERENCES flows (id) ON DELETE SET NULL
);
INSERT INTO "runs" VALUES('b726d7b3af41404d','8d5fcd6489ff46a8','Nightly','root','polars','succeeded','2026-12-26 10:01:43.575686','2026-12-26 10:01:43.582447','[{"node": "out", "target": "n.csv", "rows": 1}]',NULL,'["done"]','30375@11417.82');
CREATE TABLE upgrades (
  revision TEXT NOT NULL,
  headrace TEXT NOT NULL,
  at DATETIME NOT NULL,
  CONSTRAINT pk_upgrades PRIMARY KEY (revision)
);
INSERT INTO "upgrades" VALUES('0001','0.1.0','2026-12-26 10:01:43.538030');
CREATE TABLE versions (
  flow_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  author TEXT NOT NULL,
  saved_at DATETIME NOT NULL,
  note TEXT NOT NULL,
  document JSON NOT NULL,
  content BLOB,
  CONSTRAINT pk_versions PRIMARY KEY (flow_id, number),
  CONSTRAINT fk_versions_flow_id FOREIGN KEY(flow_id) REFERENCES flows (id) ON DELETE CASCADE
);
INSERT INTO "versions" VALUES('8d5fcd6489ff46a8',1,'root','2026-12-26 10:01:43.554736','created','{"format": 1, "id": "5bfbb667af09478a", "name": "Nightly", "nodes": [{"id": "in", "type": "manual_input", "params": {"rows": [{"n": 1}]}}]}',NULL);
INSERT INTO "versions" VALUES('8d5fcd6489ff46a8',2,'root','2026-12-26 10:01:43.569881','','{"format": 1, "id": "5bfbb667af09478a", "name": "Nightly", "nodes": [{"id": "in", "type": "manual_input", "params": {"rows": [{"n": 1}]}}, {"id": "out", "type": "write_file", "inputs": ["in"], "params": {"path": "n.csv"}}]}',NULL);
CREATE INDEX ix_folders_parent_id ON folders (parent_id);
CREATE INDEX ix_flows_folder_id ON flows (folder_id);
CREATE INDEX ix_runs_flow_id ON runs (flow_id, started_at);
CREATE INDEX ix_runs_started_at ON runs (started_at);
COMMIT;
