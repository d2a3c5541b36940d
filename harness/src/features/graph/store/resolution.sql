-- The index of names. All of it follows from `nodes`, and a release that does not know it may still
-- use the graph: the names that it adds wait past the mark `resolved` in `meta`.

-- Each node, by the key of its normal name.
CREATE TABLE IF NOT EXISTS normal_names (
    normal INTEGER NOT NULL,
    node INTEGER NOT NULL,
    PRIMARY KEY (normal, node)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS blocks (
    block INTEGER NOT NULL,
    normal INTEGER NOT NULL,
    pairs INTEGER NOT NULL,
    -- So that a block is compared from its own pages, with no lookup for each of its names.
    words TEXT NOT NULL,
    PRIMARY KEY (block, normal)
) STRICT, WITHOUT ROWID;

-- Normal names that look alike. One that several nodes have is its own block and its own lookalike.
CREATE TABLE IF NOT EXISTS lookalikes (
    block INTEGER NOT NULL,
    one INTEGER NOT NULL,
    other INTEGER NOT NULL,
    PRIMARY KEY (block, one, other)
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS rulings_by_other ON rulings (type, other);

-- SQLite uses the highest id again once its row is gone.
CREATE TRIGGER IF NOT EXISTS node_deleted AFTER DELETE ON nodes BEGIN
    UPDATE meta SET value = min(value, (SELECT coalesce(max(id), 0) FROM nodes)) WHERE key = 'resolved';
END;
