//! The rules of `compat`.

crate::gate::declare_rules! {
    CONSUMER_BROKEN = "consumer-broken", Error, "contracts.md#consumers",
        "A version inside a consumer's range would break it.",
        "Update the consumer or its range. `compat` gives an order.";
    CONSUMER_UNCHECKED = "consumer-unchecked", Warning, "contracts.md#consumers",
        "A consumer reads a field of which no schema speaks, or its range misses the version.",
        "Add a schema, or correct the range.";
}
