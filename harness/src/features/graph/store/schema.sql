-- Format 1. Times are microseconds since 1970, in UTC.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;

-- One row a spelling. Which spellings are one entity is worked out when a question is asked.
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    name TEXT NOT NULL,
    seen INTEGER, -- when it was first named; NULL for artifacts
    prefix INTEGER NOT NULL -- of the hash of its name
) STRICT;
-- Ids and hashes arrive in no order, so every batch touches most pages of their indexes.
-- Four bytes of a hash keep those small.
CREATE INDEX nodes_by_name ON nodes (prefix);
CREATE INDEX nodes_by_type ON nodes (type) WHERE seen IS NOT NULL;

CREATE TABLE stamps (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL, -- nodes
    model INTEGER, -- nodes
    fingerprint TEXT
) STRICT;
CREATE INDEX stamps_by_version ON stamps (version, model, fingerprint);

CREATE TABLE payloads (
    id INTEGER PRIMARY KEY,
    prefix INTEGER NOT NULL,
    hash BLOB NOT NULL,
    json TEXT NOT NULL
) STRICT;
CREATE INDEX payloads_by_hash ON payloads (prefix);

CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

-- One row an ingested line, or a fact of the project. An artifact's stamp stands for its
-- produced_by, answered_by and ran_on edges.
CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL, -- 0 an artifact, 1 a claim, 2 a fact of the project
    subject INTEGER NOT NULL, -- nodes
    digest BLOB NOT NULL, -- the observation's id
    stamp INTEGER,
    time INTEGER NOT NULL, -- its own, or else the same as `seen`
    is_dated INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    source INTEGER NOT NULL,
    line INTEGER,
    vocabulary INTEGER NOT NULL,
    payload INTEGER,
    body TEXT, -- the line, less its payload
    UNIQUE (subject, digest)
) STRICT;
CREATE INDEX artifacts_by_stamp ON observations (stamp, time) WHERE kind = 0;
CREATE INDEX others_by_kind ON observations (kind) WHERE kind > 0;

CREATE TABLE edges (
    subject INTEGER NOT NULL,
    predicate TEXT NOT NULL,
    object INTEGER NOT NULL,
    observation INTEGER NOT NULL,
    PRIMARY KEY (subject, predicate, object, observation)
) STRICT, WITHOUT ROWID;
CREATE INDEX edges_by_object ON edges (object, predicate);

-- An artifact's payload under another contract. The observation keeps the original and its stamp.
CREATE TABLE migrated (
    artifact INTEGER NOT NULL, -- nodes
    major INTEGER NOT NULL,
    observation INTEGER NOT NULL,
    payload INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (artifact, major, observation)
) STRICT, WITHOUT ROWID;

-- Artifacts that have more than one observation.
CREATE TABLE repeated (artifact INTEGER PRIMARY KEY) STRICT;

-- What people have settled.
CREATE TABLE dismissed (observation INTEGER PRIMARY KEY, review TEXT NOT NULL) STRICT;
CREATE TABLE rulings (
    type TEXT NOT NULL,
    one TEXT NOT NULL,
    other TEXT NOT NULL,
    is_same INTEGER NOT NULL,
    PRIMARY KEY (type, one, other)
) STRICT, WITHOUT ROWID;

-- The nodes that the project names, and the carrier behind each recorded fingerprint.
CREATE TABLE declared (node INTEGER PRIMARY KEY) STRICT;
CREATE TABLE fingerprints (
    fingerprint TEXT NOT NULL,
    carrier INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, carrier)
) STRICT, WITHOUT ROWID;

CREATE TABLE rejects (digest BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
