//! The rules of `graph`.

crate::gate::declare_rules! {
    GRAPH_STALE = "graph-stale", Error, "graph.md#health",
        "In `graph health`, the graph is past its bound, or is empty. In `drift` it is a warning.",
        "Run `graph ingest`.";
    NOT_MIGRATED = "not-migrated", Error, "adapters.md#reading-and-migrating",
        "`migrate` could not convert some artifacts.",
        "Mend the adapter, and run it again.";
}
