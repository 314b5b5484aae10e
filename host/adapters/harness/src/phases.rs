//! Where a prover's time goes, from the `tracing` spans of the calling thread.

use std::sync::mpsc;

use tracing_forest::printer::{Formatter, Pretty};
use tracing_forest::{ForestLayer, processor};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

/// Runs `work`, and gives its result and the tree of its spans.
pub fn with_phases<T>(work: impl FnOnce() -> T) -> (T, String) {
    let (sender, trees) = mpsc::channel();
    let layer = ForestLayer::from(processor::from_fn(move |tree| {
        let Ok(text) = Pretty.fmt(&tree) else { return Ok(()) };
        sender.send(text).map_err(|error| processor::error(tree, error.into()))
    }));
    let result =
        tracing::subscriber::with_default(tracing_subscriber::registry().with(layer).with(LevelFilter::INFO), work);
    (result, trees.try_iter().collect())
}
